//! `import --from-terraform`: the state says what to read from AWS.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use stackfleet_aws::Connection;
use stackfleet_core::{Problem, Problems};
use stackfleet_manifest::import::terraform::{MAX_STATE_BYTES, State};

use super::Import;
use crate::context::Context;

pub async fn read(path: &Path, context: &Context) -> Result<Import, Problems> {
    let state = load(path)?;
    let homes = state.homes();
    let region = homes.first().filter(|_| homes.len() == 1).map(|home| (*home).clone());
    let mut import =
        Import::connect(context, Connection { region, call_as: state.call_as(), ..Connection::default() }).await?;
    let home = import.live.region.clone();

    let elsewhere = homes.iter().filter(|other| ***other != home).map(|other| {
        Problem::new(format!("the state also has stack sets in {other}"))
            .hint(format!("import them into a manifest of their own, with --admin-region {other}"))
    });
    let mut left_out: Vec<_> = elsewhere.collect();
    let missing = import.add_sets(state.sets(&home).into_iter().cloned().collect()).await?;
    left_out.extend(missing.iter().map(|name| import.no_such_set(name)));
    for set in &mut import.live.sets {
        let (share, notes) = state.share(&set.name, &home, &set.observed, &import.live.directory);
        set.share = share;
        import.notes.extend(notes);
    }
    left_out.extend(add_services(&mut import, &state).await?);

    if import.live.sets.is_empty() && import.live.services.is_empty() {
        return Err(Problems(left_out));
    }
    let note = |problem: Problem| format!("left out: {}; {}", problem.message, problem.hint.unwrap_or_default());
    import.notes.extend(left_out.into_iter().map(note));
    Ok(import)
}

fn load(path: &Path) -> Result<State, Problem> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_STATE_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(
        |error| {
            Problem::new(format!("cannot read {}: {error}", path.display()))
                .hint("name a state file; for a remote state, write one with `terraform state pull`")
        },
    )?;
    State::parse(&bytes).map_err(|problem| problem.at(path.display().to_string()))
}

/// Gives the reason for each service that it leaves out.
async fn add_services(import: &mut Import, state: &State) -> Result<Vec<Problem>, Problems> {
    let mut left_out = Vec::new();
    for (id, service) in import.read_services(state.services.iter().map(|each| each.id.clone()).collect()).await? {
        let name = id.name();
        match service {
            None => left_out.push(import.no_such_service(&id)),
            Some(service) if service.fargate => {
                left_out.push(Problem::new(format!("{name} runs on Fargate")).hint("it has no placement to manage"));
            }
            Some(_) if import.live.services.iter().any(|(other, _)| other.name() == name) => left_out.push(
                Problem::new(format!("{name} is in the state again, in another region"))
                    .hint("a manifest names a service once: import that one by name, with --admin-region"),
            ),
            Some(service) => {
                if state.services.iter().any(|each| each.id == id && each.unordered) {
                    import.notes.push(format!(
                        "{name}: the state does not hold the order of its strategies, so that is taken from the live service"
                    ));
                }
                import.live.services.push((id, service.placement));
            }
        }
    }
    Ok(left_out)
}
