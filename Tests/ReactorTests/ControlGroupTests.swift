import FoundationEssentials
import Reactor
import TestSupport
import Testing

struct ControlGroupTests {
  private static let version2 = """
    24 1 254:0 / / rw,relatime shared:1 - ext4 /dev/vda rw
    31 24 0:27 / /sys/fs/cgroup rw,nosuid shared:9 master:2 - cgroup2 cgroup2 rw,nsdelegate
    """
  private static let noVersion1Limit = "9223372036854771712"

  /// Version 1's hierarchies, with that cgroup at each mount point, beside an empty version 2.
  private static func version1(top: String) -> String {
    """
    33 32 0:28 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
    34 32 0:29 \(top) /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset
    35 32 0:30 \(top) /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct
    36 32 0:31 \(top) /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory
    """
  }

  /// Reads a machine that has only these files. Their paths start at `/sys/fs/cgroup`.
  private func read(mounts: String, memberships: String, _ files: [String: String]) throws
    -> ControlGroup
  {
    let root = ScratchFolder()
    defer { withExtendedLifetime(root) {} }
    let process = [("proc/self/mountinfo", mounts), ("proc/self/cgroup", memberships)]
    for (name, text) in process + files.map({ ("sys/fs/cgroup/\($0)", $1) }) {
      let folder = URL(filePath: "\(root.path)/\(name)").deletingLastPathComponent()
      try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
      try root.write(Array("\(text)\n".utf8), to: name)
    }
    return ControlGroup(root: root.path)
  }

  @Test func aContainerSeesItsOwnCgroupAtTheTop() throws {
    let cgroup = try read(
      mounts: Self.version2, memberships: "0::/",
      ["cpu.max": "150000 100000", "memory.max": "268435456", "memory.high": "max"])
    #expect(cgroup.cpuLimit == 1.5)
    #expect(cgroup.memoryLimit == 256 << 20)
  }

  @Test(arguments: ["a", "a/b", "a/b/c"])
  func theLowestLimitOnTheWayUpHolds(lowest: String) throws {
    var files = ["a/sibling/cpu.max": "1000 100000", "a/b/c/child/memory.max": "4096"]
    for folder in ["a", "a/b", "a/b/c"] {
      files["\(folder)/cpu.max"] = folder == lowest ? "100000 50000" : "30000 10000"
      files["\(folder)/memory.max"] = folder == lowest ? "8192" : "16384"
    }
    let cgroup = try read(mounts: Self.version2, memberships: "0::/a/b/c", files)
    #expect(cgroup.cpuLimit == 2)
    #expect(cgroup.memoryLimit == 8192)
  }

  @Test func theThrottlingThresholdIsALimitToo() throws {
    let files = ["memory.max": "16384", "memory.high": "8192"]
    #expect(try read(mounts: Self.version2, memberships: "0::/", files).memoryLimit == 8192)
  }

  @Test func eachControllerOfVersion1HasItsOwnPath() throws {
    let cgroup = try read(
      mounts: Self.version1(top: "/"),
      memberships: "4:memory:/m/weir\n3:cpu,cpuacct:/c/weir\n2:cpuset:/other\n0::/other",
      [
        "cpu,cpuacct/c/cpu.cfs_quota_us": "50000", "cpu,cpuacct/c/cpu.cfs_period_us": "100000",
        "cpu,cpuacct/c/weir/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/c/weir/cpu.cfs_period_us": "100000",
        "cpu,cpuacct/other/cpu.cfs_quota_us": "1000",
        "cpu,cpuacct/other/cpu.cfs_period_us": "100000",
        "memory/m/memory.limit_in_bytes": "8192",
        "memory/m/weir/memory.limit_in_bytes": Self.noVersion1Limit,
        "memory/c/memory.limit_in_bytes": "4096",
      ])
    #expect(cgroup.cpuLimit == 0.5)
    #expect(cgroup.memoryLimit == 8192)
  }

  @Test func aContainerOfVersion1IsToldItsPathOnTheHost() throws {
    let cgroup = try read(
      mounts: Self.version1(top: "/docker/1f0c"),
      memberships: "4:memory:/docker/1f0c\n3:cpu,cpuacct:/docker/1f0c",
      [
        "cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000",
        "memory/memory.limit_in_bytes": Self.noVersion1Limit,
        "memory/memory.stat": "rss 4096\nhierarchical_memory_limit 8192\ntotal_rss 4096",
      ])
    #expect(cgroup.cpuLimit == 4)
    #expect(cgroup.memoryLimit == 8192)
  }

  @Test func aPathMayHoldSpacesBackslashesAndColons() throws {
    let cgroup = try read(
      mounts: #"31 24 0:27 /a\134x2db /sys/fs/cgroup/my\040mount rw - cgroup2 none rw"#,
      memberships: #"0::/a\x2db/pod:1"#, ["my mount/pod:1/memory.max": "8192"])
    #expect(cgroup.memoryLimit == 8192)
  }

  @Test(arguments: ["4:memory:/docker/1f0cd", "4:memory:/docker/1f0c/../2e", "memory", ""])
  func theLimitsOfAnotherCgroupDoNotCount(memberships: String) throws {
    let cgroup = try read(
      mounts: Self.version1(top: "/docker/1f0c"), memberships: memberships,
      ["memory/memory.limit_in_bytes": "8192"])
    #expect(cgroup.memoryLimit == nil)
  }

  @Test(arguments: [
    ("max 100000", "max"), ("-1 100000", noVersion1Limit), ("0 100000", "0"), ("100000 0", "-1"),
    ("100000", "99999999999999999999999"), ("", ""),
  ])
  func whatIsNoUsableNumberSetsNoLimit(cpu: String, memory: String) throws {
    let cgroup = try read(
      mounts: Self.version2, memberships: "0::/", ["cpu.max": cpu, "memory.max": memory])
    #expect(cgroup.cpuLimit == nil)
    #expect(cgroup.memoryLimit == nil)
  }

  @Test func aMachineWithoutProcHasNoLimits() {
    let cgroup = ControlGroup(root: "/nonexistent")
    #expect(cgroup.cpuLimit == nil)
    #expect(cgroup.memoryLimit == nil)
  }
}
