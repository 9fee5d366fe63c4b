//! Whatever someone has done to a set by hand, the plan of its import is empty. `IMPORT_SEEDS` asks for a longer run.

use fastrand::Rng;
use stackfleet_testkit::SimServer;
use stackfleet_testkit::sim::{AccountState, NewSet, Simulator};

use crate::harness::*;

const OUS: [&str; 7] = ["/", "/A", "/A/B", "/A/B/C", "/A/D", "/E", "/E/F"];
const ACCOUNTS: usize = 18;
const SETS_PER_SEED: usize = 12;

fn overrides(rng: &mut Rng) -> Vec<(&'static str, &'static str)> {
    let values = [("Level", ["basic", "strict"]), ("Label", ["", "a,b"]), ("Token", ["hunter2", "hunter3"])];
    values.into_iter().filter_map(|(key, choices)| Some((key, *choices.get(rng.usize(..6))?))).collect()
}

fn edit_by_hand(aws: &Simulator, rng: &mut Rng, set: &str) {
    let live = aws.stack_set(set).unwrap();
    let count = rng.usize(1..=3);
    let regions = rng.choose_multiple(THREE_REGIONS, count);
    let cell = rng.choice(live.cell_keys());
    match (rng.u8(..6), cell) {
        (0 | 1, Some((account, region))) => aws.delete_instance(set, account, region),
        (2, Some((account, region))) => aws.set_overrides(set, account, region, &overrides(rng)),
        (3, _) => {
            let count = rng.usize(1..5);
            aws.create_instances(
                set,
                &rng.choose_multiple((1..=ACCOUNTS).map(account), count),
                &regions,
                &overrides(rng),
            )
        }
        _ if live.service_managed && rng.bool() => aws.create_ou_instances(set, &[rng.choice(OUS).unwrap()], &regions),
        _ => {
            let ou = rng.choice(OUS).unwrap();
            let members =
                aws.accounts().into_iter().filter(|each| each.parent_path.starts_with(ou) && each.id.starts_with('2'));
            let members: Vec<_> = members.map(|each| each.id).chain([account(1)]).collect();
            aws.create_instances(set, &members, &regions, &overrides(rng))
        }
    }
    .unwrap();
}

#[test]
fn any_fleet_imports_to_no_change() {
    for seed in 0..std::env::var("IMPORT_SEEDS").map_or(2, |seeds| seeds.parse().unwrap()) {
        eprintln!("seed {seed}");
        let (aws, mut rng) = (SimServer::start(), Rng::with_seed(seed));
        OUS[1..].iter().for_each(|ou| drop(aws.add_ou(ou).unwrap()));
        for number in 1..=ACCOUNTS {
            aws.add_account(&account(number), &format!("app-{number}"), rng.choice(&OUS[..6]).unwrap()).unwrap();
        }
        for index in 0..SETS_PER_SEED {
            let name = format!("set-{index}");
            let set = NewSet::new(&name, TOKEN_TEMPLATE).parameters(&overrides(&mut rng));
            aws.create_set(if index % 3 == 0 { set } else { set.service_managed(index % 3 == 1) }).unwrap();
            (0..rng.usize(..7)).for_each(|_| edit_by_hand(&aws, &mut rng, &name));
        }
        for _ in 0..rng.usize(..3) {
            aws.move_account(&account(rng.usize(1..=ACCOUNTS)), rng.choice(OUS).unwrap()).unwrap();
            aws.settle();
        }
        aws.set_account_state(&account(rng.usize(1..=ACCOUNTS)), AccountState::Suspended).unwrap();
        Project::on(&aws).import("--all").never_shows("hunter");
    }
}
