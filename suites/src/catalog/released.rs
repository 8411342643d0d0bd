//! The catalog as a release had it, which says what that release's reports must hold.

use runcert_harness::report::{FIRST_RELEASE, Member};

/// A line for each scenario: its name, and the ids of its requirements.
const OF_FIRST_RELEASE: &str = include_str!("first_release.txt");

fn ids_in_first_release(scenario: &str) -> Option<&'static str> {
    OF_FIRST_RELEASE.lines().find_map(|line| line.strip_prefix(scenario)?.strip_prefix(' '))
}

/// Its scenarios are those of contract 1.
pub(super) fn was_in_first_release(scenario: &str) -> bool {
    ids_in_first_release(scenario).is_some()
}

/// Nothing for a release that this one does not know.
pub fn members_in(release: &str) -> Option<Vec<Member>> {
    let as_it_was = |mut member: Member| {
        let ids = ids_in_first_release(&member.name)?;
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

    /// Otherwise it would bind a manifest that pins contract 1.
    #[test]
    fn a_requirement_that_the_first_release_lacked_is_of_a_later_contract() {
        for requirement in crate::catalog::requirements() {
            let is_released = OF_FIRST_RELEASE.split_whitespace().any(|id| id == requirement.id);
            assert_eq!(requirement.since == 1, is_released, "{}", requirement.id);
        }
    }

    /// Otherwise a stored report would name what the catalog does not know.
    #[test]
    fn every_released_scenario_still_judges_what_it_did() {
        let members = members_in(FIRST_RELEASE).unwrap();
        let kept: usize = members.iter().map(|member| 1 + member.requirements.len()).sum();
        assert_eq!(kept, OF_FIRST_RELEASE.split_whitespace().count());
    }
}
