//! Where a player can stand in a 3D level, for the page to draw. Game clients have the level.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::live_world::LiveWorld;

pub(crate) fn routes(world: Arc<LiveWorld>) -> axum::Router {
    axum::Router::new().route("/page/floors/{map}", get(floors)).with_state(world)
}

/// A list of convex polygons, each a list of corners.
async fn floors(State(world): State<Arc<LiveWorld>>, Path(map): Path<String>) -> Response {
    let world = world.get();
    let Some(polygons) = world.map_of(&map).ok().and_then(|it| it.floors(&world.settings)) else {
        return (StatusCode::NOT_FOUND, "the world has no 3D level of that name").into_response();
    };
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-cache")];
    (headers, serde_json::to_string(&polygons).expect("points have a JSON form")).into_response()
}
