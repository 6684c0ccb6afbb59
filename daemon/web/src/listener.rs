//! Opens the page's port: with the first `echolot ui`, and again after a restart.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::serve::ListenerExt;
use echolot_proto::page::PageLink;
use echolot_proto::{Caller, Error, Result, lock};
use tokio::net::TcpListener;
use tokio::sync::OnceCell;

use crate::access::Access;
use crate::host::PageHost;
use crate::routes;
use crate::site::Site;

/// A daemon's web page. It has no port until a browser may need one.
#[derive(Default)]
pub struct Page {
    site: OnceCell<Arc<Site>>,
}

impl Page {
    /// Makes a link that lets one browser in, to act as `caller` and to show `workspace` first.
    pub async fn invite(
        &self,
        host: Arc<dyn PageHost>,
        caller: &Caller,
        program: PathBuf,
        workspace: Option<PathBuf>,
    ) -> Result<PageLink> {
        let site = self.ensure_listening(host).await?;
        let url = format!("{}/", site.origin());
        let token = lock(&site.access).invite(caller, program, workspace);
        Ok(PageLink { link: format!("{url}?token={token}"), url })
    }

    /// Listens where the last daemon did, if a browser may still have the page open.
    pub async fn resume(&self, host: Arc<dyn PageHost>) {
        if !Access::read(host.home()).has_browsers() {
            return;
        }
        if let Err(error) = self.ensure_listening(host).await {
            tracing::warn!("{error}");
        }
    }

    async fn ensure_listening(&self, host: Arc<dyn PageHost>) -> Result<&Arc<Site>> {
        self.site.get_or_try_init(|| listen(host)).await
    }
}

/// Starts to serve on the port that the page had before, or on any other if that one is taken.
async fn listen(host: Arc<dyn PageHost>) -> Result<Arc<Site>> {
    let cannot_listen = |cause| Error::io("listen for the page on 127.0.0.1", cause);
    let mut access = Access::read(host.home());
    let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, access.port)).await {
        Ok(listener) => listener,
        Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(cannot_listen)?,
    };
    let address = listener.local_addr().map_err(cannot_listen)?;
    access.move_to(address.port(), host.home());
    tracing::info!("The page is at http://{address}/");

    let site = Arc::new(Site { host, port: address.port(), access: Mutex::new(access) });
    let router = routes::router(&site)?;
    let listener = listener.tap_io(|stream| {
        let _ = stream.set_nodelay(true);
    });
    let serving = async move {
        let _ = axum::serve(listener, router).await;
    };
    site.host.spawn_listener(address, Box::pin(serving));
    Ok(site)
}
