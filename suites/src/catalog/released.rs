//! The catalog as a release had it, which says what that release's reports must hold.

use runcert_harness::report::{FIRST_RELEASE, Member};

/// A line for each scenario: its name, and the ids of its requirements.
const OF_FIRST_RELEASE: &str = include_str!("first_release.txt");

/// Nothing for a release that this one does not know.
pub fn members_in(release: &str) -> Option<Vec<Member>> {
    let as_it_was = |mut member: Member| {
        let mut lines = OF_FIRST_RELEASE.lines().filter_map(|line| line.split_once(' '));
        let (_, ids) = lines.find(|(name, _)| *name == member.name)?;
        member.requirements.retain(|requirement| ids.split(' ').any(|id| id == requirement.id));
        Some(member)
    };
    match release {
        env!("CARGO_PKG_VERSION") => Some(super::members()),
        FIRST_RELEASE => Some(super::members().into_iter().filter_map(as_it_was).collect()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Otherwise a stored report would name what the catalog does not know.
    #[test]
    fn every_released_scenario_still_judges_what_it_did() {
        let members = members_in(FIRST_RELEASE).unwrap();
        let kept: usize = members.iter().map(|member| 1 + member.requirements.len()).sum();
        assert_eq!(kept, OF_FIRST_RELEASE.split_whitespace().count());
    }
}
