//! When a profile is certified.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Report;
use super::wording::count_of;
use crate::manifest::{Capability, undeclared};
use crate::verdict::{Level, Profile, Verdict};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Certificate {
    pub profile: Profile,
    /// How many of the profile's results are `unsupported`.
    pub unsupported: usize,
    /// Why the profile is not certified; empty when it is.
    pub obstacles: Vec<String>,
}

/// A scenario of the catalog, as far as certificates care.
pub struct Member {
    pub name: String,
    pub needs: &'static [Capability],
    pub profiles: Vec<Profile>,
}

impl Report {
    /// Works out `profiles` and `certified` against the whole catalog, not just what was run.
    pub fn certify(&mut self, catalog: &[Member]) {
        let ran =
            |member: &&Member| self.scenarios.iter().any(|scenario| scenario.name == member.name);
        let touched: BTreeSet<Profile> =
            catalog.iter().filter(ran).flat_map(|member| member.profiles.clone()).collect();
        self.profiles =
            touched.into_iter().map(|profile| self.certificate(profile, catalog)).collect();
        let earned = self.profiles.iter().filter(|certificate| certificate.obstacles.is_empty());
        self.certified = earned.map(|certificate| certificate.profile).collect();
    }

    fn certificate(&self, profile: Profile, catalog: &[Member]) -> Certificate {
        let members: Vec<&Member> =
            catalog.iter().filter(|member| member.profiles.contains(&profile)).collect();
        let is_member = |name: &str| members.iter().any(|member| member.name == name);
        let supported = members
            .iter()
            .filter(|member| member.needs.iter().all(|need| self.capabilities.contains(need)));
        let not_run = supported
            .filter(|member| self.scenarios.iter().all(|scenario| scenario.name != member.name));
        let barred = self
            .scenarios
            .iter()
            .filter(|scenario| scenario.barred_by_host && is_member(&scenario.name));
        // What `core` asks in every scenario is asked in a profile's own scenarios too.
        let counted = || {
            self.results().filter(|(scenario, result)| {
                result.profile == profile
                    || result.profile == Profile::Core && is_member(&scenario.name)
            })
        };
        let musts = |verdict| {
            counted()
                .filter(|(_, result)| result.level == Level::Must && result.verdict == verdict)
                .count()
        };

        let mut obstacles = Vec::from_iter(undeclared(profile.mandatory(), &self.capabilities));
        if obstacles.is_empty() {
            let mut tell = |count, one, several, what| {
                if count > 0 {
                    obstacles.push(format!("{} {what}", count_of(count, one, several)));
                }
            };
            tell(musts(Verdict::Fail), "`must` result", "`must` results", "failed");
            tell(
                musts(Verdict::Inconclusive),
                "`must` result is",
                "`must` results are",
                "inconclusive",
            );
            let (one, several) = ("of its scenarios was", "of its scenarios were");
            tell(not_run.count(), one, several, "not run");
            tell(barred.count(), one, several, "barred by the host");
            tell(
                self.missing.len(),
                "scenario was",
                "scenarios were",
                "left to shards that are missing",
            );
            obstacles.extend(self.interrupted.map(|_| "the run was interrupted".to_owned()));
        }
        let unsupported = counted().filter(|(_, result)| {
            result.profile == profile && result.verdict == Verdict::Unsupported
        });
        Certificate { profile, unsupported: unsupported.count(), obstacles }
    }
}
