//! `zoned bots`.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{
    Deployment, Fleet, SECRETS, Shape, Wire, eventually, free_address, run, zoned,
};

#[tokio::test]
async fn bots_run_dungeons_in_parties_through_faults_and_report_what_is_stored() {
    let mut fleet = Fleet::start("player.speed = 20", "").await;
    fleet.without_game().launch("ab", 0).await;
    let mut bots =
        zoned(&["bots", "--json", "--url", &fleet.urls(0), "--admin-url", &fleet.admin_url()]);
    bots.args("--count 4 --party-size 2 --seconds 600 --interact-ms 200 --stay-ms 300".split(' '));
    let bots = bots.stdout(Stdio::piped()).spawn().unwrap();
    let looted_in = async |fleet: &Fleet, after: &Value| {
        let feed =
            fleet.admin(&["feed", "--limit", "1000", "--after", &after.to_string()]).await.json();
        let entries = feed["entries"].as_array().unwrap().iter();
        let in_caves = entries.filter(|it| it["zone"].as_str().unwrap().starts_with("cave:"));
        (
            std::collections::BTreeSet::from_iter(in_caves.map(|it| it["player"].to_string()))
                .len(),
            feed["last_id"].clone(),
        )
    };
    let (_, so_far) = eventually(async || looted_in(&fleet, &json!(0)).await, |it| it.0 == 4).await;
    assert_eq!(fleet.zones().await.keys().filter(|it| it.starts_with("cave:")).count(), 2);
    fleet.gateways[1].server.kill().await;
    fleet.server("a").kill().await;
    let now = looted_in(&fleet, &so_far).await.1;
    eventually(async || looted_in(&fleet, &now).await, |it| it.0 == 4).await;

    let interrupt = format!("kill -INT {}", bots.id().unwrap());
    run(tokio::process::Command::new("sh").args(["-c", &interrupt])).await;
    let output = bots.wait_with_output().await.unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let counts = ["joined", "reconnects", "lost_items", "errors"].map(|key| &report[key]);
    assert_eq!((json!(counts), output.status.code()), (json!([4, 2, 0, {}]), Some(0)), "{report}");
    for timing in ["frame_gap_ms", "interaction_ms", "transfer_ms"] {
        assert!(report[timing]["max"].as_u64() > Some(0), "{report}");
    }
    for name in ["bot-1", "bot-2", "bot-3", "bot-4"] {
        assert_eq!(
            report["inventories"][name],
            fleet.admin(&["player", name]).await.json()["inventory"]
        );
    }
}

#[tokio::test]
async fn bots_sign_their_own_tokens_stop_by_themselves_and_say_what_kept_them_out() {
    let world = Deployment::start(Shape::Cluster).await;
    let bots = |url: &str| zoned(&["bots", "--url", url, "--count", "2", "--seconds", "5"]);
    let url = Wire::WebSocket.url(&world.players_address);
    let finished = run(bots(&url).envs(SECRETS)).await;
    assert!(
        finished.status == Some(0) && finished.stdout.contains("2 of 2 joined"),
        "{finished:?}"
    );
    run(&mut bots(&url)).await.assert_fails(1, "unauthenticated");
    run(bots(&url).args(["--warm-up-seconds", "5"])).await.assert_fails(2, "less than --seconds");
    run(&mut bots(&Wire::Grpc.url(&free_address()))).await.assert_fails(1, "cannot connect");
    run(&mut bots("localhost")).await.assert_fails(2, "--url must be");
}
