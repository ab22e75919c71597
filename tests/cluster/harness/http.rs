use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{SECRETS, patiently};

/// The status and body of a plain HTTP request. `head` is its first line's start, and any headers.
pub(crate) async fn http(address: &str, head: &[&str], body: &str) -> (u16, String) {
    let headers: String = head[1..].iter().map(|it| format!("{it}\r\n")).collect();
    let request =
        format!("{} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n{body}", head[0], body.len());
    let (mut stream, mut response) = (TcpStream::connect(address).await.unwrap(), String::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    patiently("an HTTP response", stream.read_to_string(&mut response)).await.unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
}

/// An admin call as JSON, with the token.
pub(crate) async fn call(address: &str, method: &str, request: Value) -> (u16, Value) {
    let (line, token) = (
        format!("POST /zoned.v1.AdminService/{method}"),
        format!("authorization: Bearer {}", SECRETS[1].1),
    );
    let (status, body) =
        http(address, &[&line, "content-type: application/json", &token], &request.to_string())
            .await;
    (status, serde_json::from_str(&body).unwrap())
}

/// The value of one series on `/metrics`, named with its labels.
pub(crate) async fn metric(address: &str, series: &str) -> Option<f64> {
    let (_, text) = http(address, &["GET /metrics"], "").await;
    text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}
