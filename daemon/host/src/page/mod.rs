//! The web page: a listener on loopback that opens with the first `echolot ui`, and again after a restart.

mod access;
mod files;
mod routes;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::serve::ListenerExt;
use echolot_engine::lock;
use echolot_proto::page::PageLink;
use echolot_proto::{Caller, Error, Result};
use tokio::net::TcpListener;
use tokio::sync::OnceCell;

use crate::Host;
use access::Access;

/// Set once it listens.
#[derive(Default)]
pub(crate) struct Page(OnceCell<Arc<Site>>);

struct Site {
    port: u16,
    access: Mutex<Access>,
}

pub(crate) async fn invite(
    host: &Arc<Host>,
    caller: &Caller,
    program: PathBuf,
    workspace: Option<PathBuf>,
) -> Result<PageLink> {
    let site = listen(host).await?;
    let (url, token) =
        (format!("http://127.0.0.1:{}/", site.port), lock(&site.access).invite(caller, program, workspace));
    Ok(PageLink { link: format!("{url}?token={token}"), url })
}

/// Listens where the last daemon did, if a browser may still have the page open.
pub(crate) async fn resume(host: &Arc<Host>) {
    if Access::read(host.engine.home()).has_browsers()
        && let Err(error) = listen(host).await
    {
        tracing::warn!("{error}");
    }
}

async fn listen(host: &Arc<Host>) -> Result<&Arc<Site>> {
    let start = async || {
        let (home, failed) = (host.engine.home(), |cause| Error::io("listen for the page on 127.0.0.1", cause));
        let mut access = Access::read(home);
        let socket = match TcpListener::bind((Ipv4Addr::LOCALHOST, access.port)).await {
            Ok(socket) => socket,
            Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?,
        };
        let address = socket.local_addr().map_err(failed)?;
        access.move_to(address.port(), home);
        tracing::info!("The page is at http://{address}/");
        let site = Arc::new(Site { port: address.port(), access: Mutex::new(access) });
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(socket, routes::router(host.clone(), site.clone())).into_future();
        let (shield, stopping) = (host.engine.shield_listener(address), host.stopping.clone());
        tokio::spawn(async move {
            stopping.run_until_cancelled(serving).await;
            drop(shield);
        });
        Ok(site)
    };
    host.page.0.get_or_try_init(start).await
}
