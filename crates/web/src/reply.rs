//! How a failure reaches the page: as a note for its script to place, or as a page of its own.

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use kanbridge_model::{Code, Error, Result};
use maud::Markup;

use crate::view::{notes, shell};

/// HTML for part of a page.
pub(crate) type Reply = Result<Markup, Refusal>;

pub(crate) struct Refusal {
    code: Code,
    body: Markup,
}

impl Refusal {
    pub(crate) fn new(code: Code, body: Markup) -> Self {
        Self { code, body }
    }

    /// For a request that the browser will show whole.
    pub(crate) fn page(error: Error) -> Self {
        Self::new(error.code, shell::problem_page(&error))
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(error.code, notes::problem(&error, None))
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Self {
        let is_too_large = rejection.status() == StatusCode::PAYLOAD_TOO_LARGE;
        Error::invalid(if is_too_large { "a request can hold at most 4 MB".into() } else { rejection.body_text() })
            .into()
    }
}

pub(crate) fn bad_address(rejection: QueryRejection) -> Error {
    Error::invalid(rejection.body_text())
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.code {
            Code::InvalidInput | Code::Unsupported => StatusCode::BAD_REQUEST,
            Code::RefNotResolved => StatusCode::NOT_FOUND,
            Code::RuleViolation | Code::Conflict | Code::Claimed | Code::ConfirmationRequired => StatusCode::CONFLICT,
            Code::WritesDisabled | Code::ForbiddenVerb | Code::AllowlistViolation | Code::OutOfScope => {
                StatusCode::FORBIDDEN
            }
            Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Code::AuthError | Code::NotApplied | Code::OutcomeUnknown | Code::TrackerFailed => StatusCode::BAD_GATEWAY,
            Code::InvalidConfig | Code::StoreFailed | Code::Cancelled => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, [("kanbridge-error", self.code.word())], self.body).into_response()
    }
}
