//! Listening for HTTP, until a signal comes.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use kanbridge_model::Result;

use crate::environment::invalid;

/// How long calls in flight get to finish after a signal.
const GRACE: Duration = Duration::from_secs(25);
/// How long a connection may be idle or take over its headers. Proxies keep an idle one for a minute, and must be
/// the first to close it.
const HEADERS_ARRIVE_IN: Duration = Duration::from_secs(75);

pub(crate) fn resolve(host: &str, port: u16) -> Result<SocketAddr> {
    let addresses = (host.trim_matches(['[', ']']), port).to_socket_addrs().into_iter().flatten();
    addresses
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| invalid(format!("--host {host:?} is not an address of this machine")))
}

pub(crate) fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let bound = TcpListener::bind(address).and_then(|listener| {
        // The standard library queues 128 connections, and the system resets those of a larger crowd.
        socket2::SockRef::from(&listener).listen(4096)?;
        listener.set_nonblocking(true)?;
        listener.local_addr().map(|address| (listener, address))
    });
    bound.map_err(|error| invalid(format!("cannot listen on {address}: {error}; choose another with --port")))
}

/// Serves `site` with at most `threads` for blocking calls.
pub(crate) fn serve(listener: TcpListener, site: Router, threads: usize, on_signal: impl FnOnce()) -> Result<ExitCode> {
    let failed = |error: std::io::Error| invalid(format!("the server failed: {error}"));
    let runtime = tokio::runtime::Builder::new_multi_thread().max_blocking_threads(threads).enable_all().build();
    let runtime = runtime.map_err(failed)?;
    let served = runtime.block_on(async {
        let (listener, mut signalled) = (tokio::net::TcpListener::from_std(listener)?, Ok(()));
        let connections = accept(listener, site, async { signalled = signal().await }).await;
        on_signal();
        drop(tokio::time::timeout(GRACE, connections.shutdown()).await);
        signalled
    });
    runtime.shutdown_timeout(Duration::from_secs(2));
    served.map(|()| ExitCode::SUCCESS).map_err(failed)
}

/// Takes connections until `stop`, and returns those that are still open. `axum::serve` would never drop a silent one.
pub(crate) async fn accept(
    mut listener: tokio::net::TcpListener,
    site: Router,
    stop: impl Future<Output = ()>,
) -> GracefulShutdown {
    let (connections, mut stop, mut http) = (GracefulShutdown::new(), pin!(stop), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(HEADERS_ARRIVE_IN);
    // This builds the routes once, where they would otherwise be built for each request.
    let site = TowerToHyperService::new(site.with_state::<()>(()));
    loop {
        let (socket, _) = tokio::select! {
            biased;
            () = &mut stop => return connections,
            accepted = Listener::accept(&mut listener) => accepted,
        };
        drop(socket.set_nodelay(true));
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(socket), site.clone())));
    }
}

async fn signal() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
        tokio::select! { _ = terminate.recv() => Ok(()), interrupted = tokio::signal::ctrl_c() => interrupted }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::time::Instant;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_connection_that_never_finishes_its_headers_is_closed() {
        let (listener, address) = bind(resolve("127.0.0.1", 0).unwrap()).unwrap();
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        tokio::spawn(accept(listener, Router::new(), std::future::pending()));

        let (mut socket, start) = (tokio::net::TcpStream::connect(address).await.unwrap(), Instant::now());
        socket.write_all(b"GET / HTTP/1.1\r\nHost:").await.unwrap();
        drop(socket.read_to_end(&mut Vec::new()).await);
        assert!(start.elapsed() >= HEADERS_ARRIVE_IN);
    }
}
