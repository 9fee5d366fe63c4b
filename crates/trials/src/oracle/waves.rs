//! Which wave each instance is in, in each phase.

use std::collections::{BTreeMap, BTreeSet};

use super::removal::removed;
use super::{Expectation, Goal, Instance, expect};
use crate::declaration::{Command, Key, Wave};
use crate::record::{History, Phase, Truth};

/// One phase of one set's rollout, at one moment. Waves count from 0, and what none selects is in one more.
pub struct Rollout<'a> {
    pub set: usize,
    pub phase: Phase,
    pub waves: &'a [Wave],
    pub expectation: Expectation,
    /// The instances that the phase is about, with their waves. Those that a removal has deleted are among them.
    pub members: BTreeMap<Key, usize>,
}

impl<'a> Rollout<'a> {
    pub fn at(history: &History, command: &'a Command, truth: &Truth, set: usize, phase: Phase) -> Self {
        let (expectation, waves) = (expect(command, truth, set), command.waves_of(set));
        let is_member = |instance: &Instance| (instance.goal == Goal::Gone) == (phase == Phase::Delete);
        let mut members: BTreeSet<Key> =
            expectation.instances.iter().filter(|(_, one)| is_member(one)).map(|(key, _)| key.clone()).collect();
        // A percentage of deployments counts the accounts that stay. One of deletes counts all, so that it stays put.
        let mut counted: BTreeSet<String> = BTreeSet::new();
        if phase == Phase::Delete {
            members.extend(removed(history, truth, set, &expectation));
            let all = expectation.instances.keys().chain(&expectation.declared.selected);
            counted.extend(all.map(|(account, _)| account.clone()));
        }
        counted.extend(members.iter().map(|(account, _)| account.clone()));
        let accounts = accounts_by_wave(waves, &counted);
        let wave_of = |key: &Key| {
            let selects = |index: &usize| accounts[*index].contains(&key.0) && waves[*index].has_region(&key.1);
            (0..waves.len()).find(selects).unwrap_or(waves.len())
        };
        let members = members.into_iter().map(|key| (key.clone(), wave_of(&key))).collect();
        Self { set, phase, waves, expectation, members }
    }

    /// An instance that is gone has `None`.
    pub fn wave(&self, wave: usize) -> impl Iterator<Item = (&Key, Option<&Instance>)> {
        let keys = self.members.iter().filter(move |(_, own)| **own == wave);
        keys.map(|(key, _)| (key, self.expectation.instances.get(key)))
    }

    /// The instances that are evidence for the wave's gate.
    pub fn done(&self, wave: usize) -> Vec<&Key> {
        let is_done = |instance: &Instance| instance.is_ready || instance.is_with_rival;
        self.wave(wave).filter(|(_, instance)| instance.is_none_or(is_done)).map(|(key, _)| key).collect()
    }

    pub fn last_wave_with_work(&self) -> Option<usize> {
        let due = self.expectation.due().filter(|(_, phase)| *phase == self.phase);
        due.filter_map(|(key, _)| self.members.get(key).copied()).max()
    }
}

impl Wave {
    pub fn has_region(&self, region: &String) -> bool {
        self.regions.is_empty() || self.regions.contains(region)
    }

    /// Whether it names the instance, which is all that can be said of a percentage without counting.
    pub fn may_select(&self, (account, region): &Key) -> bool {
        self.has_region(region) && (self.accounts.is_empty() || self.accounts.contains(account))
    }
}

/// A percentage is cumulative and rounded up. It takes the accounts of earlier waves first, then the others by id.
fn accounts_by_wave(waves: &[Wave], counted: &BTreeSet<String>) -> Vec<BTreeSet<String>> {
    let mut order: Vec<&String> = Vec::new();
    let accounts_of = |wave: &Wave| {
        let share = wave.percent.map(|percent| (counted.len() * percent as usize).div_ceil(100));
        for account in counted {
            if !order.contains(&account) && share.map_or(wave.accounts.contains(account), |share| order.len() < share) {
                order.push(account);
            }
        }
        match share {
            Some(share) => order[..share].iter().copied().cloned().collect(),
            None if wave.accounts.is_empty() => counted.clone(),
            None => wave.accounts.iter().cloned().collect(),
        }
    };
    waves.iter().map(accounts_of).collect()
}
