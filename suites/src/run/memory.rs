//! How much memory further cells could take: on the machine, and in the container that runcert is in.

use std::fs;
use std::path::Path;

use procfs::process::Process;
use procfs::{Current, Meminfo};

/// Where cgroups of version 2 and 1 are, their limit, and what counts against it and is no cache.
const CGROUPS: [(&str, &str, [&str; 2]); 2] = [
    ("/sys/fs/cgroup", "memory.max", ["anon", "shmem"]),
    ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", ["total_rss", "total_shmem"]),
];

/// In bytes; none if that cannot be told.
pub(super) fn available() -> u64 {
    let machines = Meminfo::current().ok().and_then(|it| it.mem_available).unwrap_or(0);
    let own = Process::myself().and_then(|own| own.cgroups()).map_or(Vec::new(), |all| all.0);
    let groups =
        own.iter().flat_map(|it| Path::new(it.pathname.trim_start_matches('/')).ancestors());
    let left = groups.flat_map(|group| {
        CGROUPS.map(|(root, limit, uses)| left_in(&Path::new(root).join(group), limit, uses))
    });
    left.flatten().fold(machines, u64::min)
}

/// Nothing, for a group without a limit.
fn left_in(group: &Path, limit: &str, uses: [&str; 2]) -> Option<u64> {
    let limit: u64 = fs::read_to_string(group.join(limit)).ok()?.trim().parse().ok()?;
    let counts = fs::read_to_string(group.join("memory.stat")).ok()?;
    let used =
        counts.lines().filter_map(|line| line.split_once(' ')).filter(|it| uses.contains(&it.0));
    Some(limit.saturating_sub(used.filter_map(|it| it.1.parse::<u64>().ok()).sum()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_groups_cache_is_room_and_its_files_in_memory_are_not() {
        let (group, (_, limit, uses)) = (tempfile::tempdir().unwrap(), CGROUPS[0]);
        fs::write(group.path().join("memory.stat"), "anon 300\nfile 500\nshmem 100\n").unwrap();
        for (written, left) in [("1000\n", Some(600)), ("200\n", Some(0)), ("max\n", None)] {
            fs::write(group.path().join(limit), written).unwrap();
            assert_eq!(left_in(group.path(), limit, uses), left);
        }
    }
}
