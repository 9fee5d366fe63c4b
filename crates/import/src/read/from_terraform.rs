//! `import --from-terraform`: the state says what to read from AWS.

use stackfleet_core::diagnostic::{Problem, Problems};

use super::Import;
use crate::terraform::State;

impl Import {
    pub async fn add_from_state(&mut self, state: &State) -> Result<(), Problems> {
        let homes = state.homes();
        let home = self.live.region.clone();

        let elsewhere = homes.iter().filter(|other| ***other != home).map(|other| {
            Problem::new(format!("the state also has stack sets in {other}"))
                .hint(format!("import them into a manifest of their own, with --admin-region {other}"))
        });
        let mut left_out: Vec<_> = elsewhere.collect();
        let missing = self.add_sets(state.sets(&home).into_iter().cloned().collect()).await?;
        left_out.extend(missing.iter().map(|name| self.no_such_set(name)));
        for set in &mut self.live.sets {
            let (share, notes) = state.share(&set.name, &home, &set.observed, &self.live.directory);
            set.share = share;
            self.notes.extend(notes);
        }
        left_out.extend(self.add_services_of(state).await?);

        if self.live.sets.is_empty() && self.live.services.is_empty() {
            return Err(Problems(left_out));
        }
        let note = |problem: Problem| format!("left out: {}; {}", problem.message, problem.hint.unwrap_or_default());
        self.notes.extend(left_out.into_iter().map(note));
        Ok(())
    }

    /// Gives the reason for each service that it leaves out.
    async fn add_services_of(&mut self, state: &State) -> Result<Vec<Problem>, Problems> {
        let mut left_out = Vec::new();
        for (id, service) in self.read_services(state.services.iter().map(|each| each.id.clone()).collect()).await? {
            let name = id.name();
            match service {
                None => left_out.push(self.no_such_service(&id)),
                Some(service) if service.fargate => {
                    left_out
                        .push(Problem::new(format!("{name} runs on Fargate")).hint("it has no placement to manage"));
                }
                Some(_) if self.live.services.iter().any(|(other, _)| other.name() == name) => left_out.push(
                    Problem::new(format!("{name} is in the state again, in another region"))
                        .hint("a manifest names a service once: import that one by name, with --admin-region"),
                ),
                Some(service) => {
                    if state.services.iter().any(|each| each.id == id && each.unordered) {
                        self.notes.push(format!(
                        "{name}: the state does not hold the order of its strategies, so that is taken from the live service"
                    ));
                    }
                    self.live.services.push((id, service.placement));
                }
            }
        }
        Ok(left_out)
    }
}
