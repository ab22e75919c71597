use super::rig::Rig;
use crate::*;

fn last_heard(town: &Rig, session: SessionId) -> &Message {
    town.clients[&session].heard.last().unwrap()
}

#[test]
fn a_player_returns_with_all_that_they_had() {
    let mut town = Rig::town();
    let ann = town.join("ann");
    town.use_(ann, "cache");
    town.steer(ann, Intent::Target([5.0, 10.5].into()));
    town.run(3);
    town.inputs.push(Input::Leave(ann));
    town.run(1);
    assert!(town.zone.is_idle());
    assert_eq!(town.stored.positions["ann"], [5.0, 0.0, 10.5].into());

    let ann = town.join("ann");
    assert_eq!(
        (town.at(ann), town.state(ann, "cache"), town.items(ann).len()),
        ([5.0, 10.5], Some("open"), 2)
    );
}

#[test]
fn a_return_that_outruns_its_checkpoint_does_not_rewind() {
    let mut town = Rig::town();
    let ann = town.join("ann");
    let early = town.arrival("ann");
    town.walk(ann, 9.0, 12.0);
    town.inputs.push(Input::Leave(ann));
    let ann = town.admit(early);
    assert_eq!(town.at(ann), [9.0, 12.0]);
}

#[test]
fn a_saved_position_that_is_now_in_a_wall_gives_way_to_the_spawn() {
    let mut town = Rig::town();
    let ann = town.join_at("ann", 20.0, 10.0);
    assert_eq!(town.at(ann), [5.0, 10.0]);
}

#[test]
fn the_later_claim_controls_the_avatar_whichever_arrives_first() {
    let mut town = Rig::town();
    let (first, bob) = (town.join("ann"), town.join_at("bob", 3.0, 3.0));
    town.walk(first, 9.0, 12.0);
    let (second, third) = (town.arrival("ann"), town.arrival("ann"));
    let (third, second) = (town.admit(third), town.admit(second));
    assert_eq!(last_heard(&town, first), &Message::Dismissed(Dismissal::TakenOver));
    assert_eq!(last_heard(&town, second), &Message::Dismissed(Dismissal::Fenced));
    town.inputs.extend([Input::Leave(first), Input::Leave(second)]);
    town.run(1);
    assert_eq!((town.at(third), town.seen_by(bob, "ann")), ([9.0, 12.0], Some([9.0, 12.0])));
}

#[test]
fn a_session_whose_character_was_claimed_elsewhere_is_dismissed_unanswered() {
    let mut town = Rig::town();
    let ann = town.join("ann");
    town.arrival("ann");
    town.ask_to_use(ann, "cache");
    town.run(2);
    assert_eq!(last_heard(&town, ann), &Message::Dismissed(Dismissal::Fenced));
    assert_eq!((town.replies(ann).len(), town.zone.player_count()), (0, 0));
}

#[test]
fn one_player_can_take_anothers_place_within_a_tick() {
    let mut town = Rig::town();
    let (ann, bob) = (town.join("ann"), town.join_at("bob", 3.0, 3.0));
    town.inputs.push(Input::Leave(bob));
    town.join_at("cat", 9.0, 3.0);
    assert_eq!((town.seen_by(ann, "bob"), town.seen_by(ann, "cat")), (None, Some([9.0, 3.0])));
}
