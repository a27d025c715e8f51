//! A recorded call's MCP App, live. The browser frames it and relays its messages to the mock host here.

use std::collections::VecDeque;
use std::net::Ipv4Addr;

use anyhow::Result;
use axum::response::Html;
use axum::routing::get;
use axum::{Json, Router};
use oriel_apps::host::{Effect, Event, Host, Push, checked_context};
use oriel_apps::{Asker, Order, Request, SANDBOX_PAGE, Scene, Viewport};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::http::State;
use crate::http::error::ApiError;
use crate::token::random_secret;

/// A tab may close without a word, so the oldest views give way.
const MAX_VIEWS: usize = 16;

#[derive(Default)]
struct Views(Mutex<VecDeque<View>>);

struct View {
    id: String,
    host: Host,
    /// A port of its own is an origin of its own, apart from the panel's and from every other view's.
    _sandbox: AbortOnDropHandle<std::io::Result<()>>,
}

#[derive(Deserialize)]
pub(super) struct Open {
    call: i64,
    viewport: Viewport,
    context: Map<String, Value>,
}

#[derive(Deserialize)]
pub(super) struct Tell {
    view: String,
    #[serde(flatten)]
    news: News,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum News {
    Message {
        #[serde(default)]
        message: Value,
    },
    Context {
        fields: Map<String, Value>,
    },
    Settled,
    Teardown,
    Closed,
}

pub(super) async fn open(shared: State, Json(open): Json<Open>) -> Result<Json<Value>, ApiError> {
    let context = shared.toolbox.context();
    let request = Request {
        call: Some(open.call),
        viewport: Some(open.viewport),
        host_context: Some(open.context),
        ..Request::default()
    };
    let scene = Scene::gather(&context, request, Asker::Person, None).await;
    let scene = scene.map_err(|error| ApiError::bad_request(format!("{error:#}")))?;
    let (url, sandbox) = serve_sandbox().await?;
    let view = View { id: random_secret()?, host: Host::new(scene.setup.clone()), _sandbox: sandbox };
    let orders = json!([Order::Layout(&view.host.layout()), scene.load_order()]);
    let answer = json!({ "view": view.id, "sandbox": url, "orders": orders });

    let views = context.service(|| Ok(Views::default()))?;
    let mut views = views.0.lock();
    views.push_front(view);
    views.truncate(MAX_VIEWS);
    Ok(Json(answer))
}

pub(super) async fn tell(
    shared: State,
    Json(Tell { view, news }): Json<Tell>,
) -> Result<Json<Value>, ApiError> {
    let views = shared.toolbox.context().service(|| Ok(Views::default()))?;
    let mut views = views.0.lock();
    let index = views.iter().position(|it| it.id == view);
    let index = index.ok_or_else(|| ApiError::not_found("this view has been closed; reload it"))?;
    let event = match news {
        News::Message { message } => Event::FromView(message),
        News::Context { fields } => {
            Event::Push(Push::Context(checked_context(fields).map_err(ApiError::bad_request)?))
        }
        News::Settled => Event::Settled,
        News::Teardown => Event::Push(Push::Teardown),
        News::Closed => {
            views.remove(index);
            return Ok(Json(json!({ "orders": [] })));
        }
    };
    let host = &mut views[index].host;
    let effects = host.apply(event);
    let orders = effects.iter().filter_map(|effect| match effect {
        Effect::Post(message) => Some(Order::Post { message }),
        Effect::Lay(layout) => Some(Order::Layout(layout)),
        Effect::Forward { .. } => None,
    });
    Ok(Json(json!({ "orders": orders.collect::<Vec<_>>(), "displayMode": host.context()["displayMode"] })))
}

/// It serves one page, which holds no data.
async fn serve_sandbox() -> Result<(String, AbortOnDropHandle<std::io::Result<()>>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let url = format!("http://{}/", listener.local_addr()?);
    let router = Router::new().route("/", get(Html(SANDBOX_PAGE)));
    Ok((url, AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, router).into_future()))))
}
