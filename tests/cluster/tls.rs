use serde_json::{Value, json};
use zoned_client::{Client, Credential, Options};

use crate::harness::{
    Authority, Fleet, Player, Redis, Server, dungeons, eventually, free_address, http, run, zoned,
};

/// Its certificates bear a name that is not the address of anything.
async fn fleet(authority: &Authority) -> Fleet {
    let mut fleet = Fleet::new(dungeons("", &Value::Null), Redis::start().await);
    fleet.set("ZONED_TLS_CERT", authority.file("cert")).set("ZONED_TLS_KEY", authority.file("key"));
    fleet.set("ZONED_TLS_CA", authority.file("ca")).set("ZONED_NODE_TLS_NAME", "zoned.test");
    fleet.set("ZONED_TLS_NAME", "zoned.test");
    fleet
}

#[tokio::test]
async fn every_port_speaks_tls_and_says_so_to_those_who_do_not() {
    let (authority, stranger) =
        (Authority::vouching_for("zoned.test"), Authority::vouching_for("zoned.test"));
    let mut fleet = fleet(&authority).await;
    let (node, ops, plain_ops) = (free_address(), free_address(), free_address());
    let mut command = fleet.node("a", &node);
    command.args(["--ops-listen", &ops]);
    let _node = Server::start(command).await;
    fleet.set("ZONED_OPS_LISTEN", &plain_ops).set("ZONED_OPS_TLS", false).launch("", 1).await;
    let (players, admin) = (&fleet.gateways[0].players_address, &fleet.gateways[0].admin_address);

    for (index, scheme) in ["https", "wss"].into_iter().enumerate() {
        let play =
            || fleet.command(&["play", "--url", &format!("{scheme}://{players}"), "--name", "ann"]);
        let mut ann = Player::start(play()).await;
        ann.use_("mine").await;
        assert_eq!(ann.inventory().await, json!({"ore": index + 1}));
        run(play().env("ZONED_TLS_CA", stranger.file("ca")))
            .await
            .assert_fails(1, "invalid peer certificate");
        run(play().env_remove("ZONED_TLS_NAME")).await.assert_fails(1, "not valid for name");
    }
    let listed = run(&mut fleet.command(&[
        "admin",
        "--json",
        "--url",
        &format!("https://{admin}"),
        "player",
        "ann",
    ]))
    .await;
    assert_eq!(listed.json()["inventory"], json!({"ore": 2}));

    let (url, admin_url) =
        (format!("https://{players},wss://{players}"), format!("https://{admin}"));
    let bots =
        ["bots", "--url", &url, "--admin-url", &admin_url, "--party-size", "2", "--count", "2"];
    let report = run(fleet.command(&bots).args(["--seconds", "5", "--json"])).await.json();
    assert_eq!(report["joined"], 2, "{report}");

    for url in [format!("http://{players}"), format!("ws://{players}")] {
        run(&mut zoned(&["play", "--url", &url, "--name", "ann"]))
            .await
            .assert_fails(1, "this port speaks only TLS");
    }
    let plainly = ["admin", "--url", &format!("http://{admin}"), "zones"];
    run(&mut zoned(&plainly)).await.assert_fails(1, "this port speaks only TLS");
    run(zoned(&plainly).args(["--tls-ca", &authority.file("ca")]))
        .await
        .assert_fails(2, "need an https://");
    for (address, status) in [(&node, 400), (&ops, 400), (&plain_ops, 200)] {
        assert_eq!(http(address, &["GET /livez"], "").await.0, status);
    }
}

#[tokio::test]
async fn a_gateway_does_not_believe_a_node_from_another_authority() {
    let (authority, stranger) =
        (Authority::vouching_for("zoned.test"), Authority::vouching_for("zoned.test"));
    let mut fleet = fleet(&authority).await;
    fleet.launch("", 1).await;
    fleet
        .set("ZONED_TLS_CERT", stranger.file("cert"))
        .set("ZONED_TLS_KEY", stranger.file("key"))
        .launch("a", 0)
        .await;
    let url = format!("https://{}", fleet.gateways[0].admin_address);
    run(&mut fleet.command(&["admin", "--url", &url, "drain", "a"]))
        .await
        .assert_fails(1, "invalid peer certificate");
}

#[tokio::test]
async fn a_renewed_certificate_is_served_without_a_restart() {
    let (first, second) =
        (Authority::vouching_for("127.0.0.1"), Authority::vouching_for("127.0.0.1"));
    let (address, data) = (free_address(), tempfile::tempdir().unwrap());
    let dev = |cert: &str, key: &str| {
        let mut dev = zoned(&[
            "dev",
            "--listen",
            &address,
            "--admin-listen",
            "127.0.0.1:0",
            "--tls-cert",
            cert,
            "--tls-key",
            key,
        ]);
        dev.arg("--data").arg(data.path());
        dev
    };
    let (cert, key) = (first.file("cert"), first.file("key"));
    run(&mut dev(&cert, &second.file("key"))).await.assert_fails(1, "it is not the key of");
    run(&mut dev(&key, &cert)).await.assert_fails(1, "it holds no PEM certificate");
    let server = Server::start(dev(&cert, &key)).await;
    let connect = async |name: &str, authority: &Authority| {
        let options = Options::default().tls_ca(&std::fs::read(authority.file("ca")).unwrap());
        Client::connect_with(&format!("wss://{address}"), Credential::Name(name.into()), options)
            .await
    };
    let ann = connect("ann", &first).await.unwrap();

    std::fs::copy(second.file("cert"), &cert).unwrap();
    let half_renewed = async || connect("bob", &first).await.map(|_| server.log()).unwrap();
    eventually(half_renewed, |log| log.contains("keeping what was read before")).await;
    std::fs::copy(second.file("key"), &key).unwrap();
    eventually(async || connect("bob", &second).await.map(drop), Result::is_ok).await.unwrap();
    ann.interact("cache", None).await.unwrap();
}
