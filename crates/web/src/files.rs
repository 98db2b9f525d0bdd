//! A board coming in as an upload, and going out as a download. Neither is held in memory as a file.

use std::io::{self, BufWriter, Read, Seek, Write};

use axum::body::{Body, HttpBody};
use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::IntoResponse;
use futures::TryStreamExt;
use kanbridge_model::{Code, Error, limits, quoted};
use kanbridge_service::export::Format;
use kanbridge_service::import::{DateOrder, ImportOptions};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};

use crate::pages::BoardQuery;
use crate::reply::{Refusal, Reply};
use crate::view::notes;
use crate::visitor::Visitor;

#[derive(Deserialize)]
pub(crate) struct Upload {
    board: Option<String>,
    file: Option<String>,
    dates: Option<String>,
    encoding: Option<String>,
}

/// The file is the request's body.
pub(crate) async fn import(visitor: Visitor, Query(upload): Query<Upload>, body: Body) -> Reply {
    let dates = upload.dates.map(|order| match &*order {
        "day-first" => Ok(DateOrder::DayFirst),
        "month-first" => Ok(DateOrder::MonthFirst),
        other => Err(Error::invalid(format!("dates is day-first or month-first, not {}", quoted(other)))),
    });
    let options = ImportOptions {
        board: upload.board,
        file_name: upload.file,
        dates: dates.transpose()?,
        encoding: upload.encoding,
    };
    let length = body.size_hint().exact().unwrap_or(0);
    let mut file = SyncIoBridge::new(StreamReader::new(body.into_data_stream().map_err(io::Error::other)));
    let report = visitor.call(move |service, caller| {
        let report = service.import(caller, &mut file, length, &options);
        // A browser that is cut off while it sends may never show the answer.
        if length <= limits::IMPORT_BYTES {
            io::copy(&mut file.take(length), &mut io::sink()).ok();
        }
        report
    });
    Ok(notes::imported(&report.await?))
}

/// The export is finished before it is sent, so a failure is an error and never a short file.
pub(crate) async fn export(
    visitor: Visitor,
    Path(file): Path<String>,
    Query(query): Query<BoardQuery>,
) -> Result<impl IntoResponse, Refusal> {
    let (format, extension) = match &*file {
        "board.json" => (Format::Json, "json"),
        "board.csv" => (Format::Csv, "csv"),
        "board.md" => (Format::Markdown, "md"),
        _ => return Err(crate::pages::missing().await),
    };
    let exported = visitor.call(move |service, caller| {
        let failed = |error| Error::new(Code::StoreFailed, format!("the export cannot be written: {error}"));
        let mut file = BufWriter::new(tempfile::tempfile().map_err(failed)?);
        let report = service.export(caller, query.board.as_deref(), format, &mut file)?;
        file.flush().and_then(|()| file.rewind()).map_err(failed)?;
        Ok((report.board, file.into_parts().0))
    });
    let (name, file) = exported.await.map_err(Refusal::page)?;
    let attachment =
        format!("attachment; filename*=UTF-8''{}.{extension}", utf8_percent_encode(&name, NON_ALPHANUMERIC));
    let headers =
        [(header::CONTENT_TYPE, "application/octet-stream".into()), (header::CONTENT_DISPOSITION, attachment)];
    Ok((headers, Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file)))))
}
