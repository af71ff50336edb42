import Core
import Glibc

/// The limits that a container or a service manager sets on this process through its cgroup.
///
/// A cgroup's limit also binds all that lie below it, so each limit here is the lowest on the way
/// from the process's own cgroup to the top. Versions 1 and 2 are both read, since one machine can
/// mount both. A file that is missing or makes no sense sets no limit.
package struct ControlGroup {
  /// How many cores' worth of CPU time the process may use, such as 1.5.
  package let cpuLimit: Double?
  /// In bytes.
  package let memoryLimit: Int?

  /// Version 1 writes "no limit" as `Int.max` rounded down to a page.
  private static let unlimitedMemory = 1 << 62

  /// Reads `/proc` and the cgroup file systems, under `root` if a test gives one.
  package init(root: String = "") {
    let memberships = Self.lines(of: root + "/proc/self/cgroup").compactMap(Membership.init)
    let mounts = Self.lines(of: root + "/proc/self/mountinfo").compactMap(Mount.init)
    let folders = mounts.flatMap { mount in memberships.flatMap(mount.folders) }.map { root + $0 }
    cpuLimit = folders.compactMap(Self.cpuLimit).min()
    memoryLimit = folders.compactMap(Self.memoryLimit).min()
  }

  private static func cpuLimit(in folder: String) -> Double? {
    // Version 2 has the quota and the period in one file. With no limit, the quota is "max" or -1.
    let files = ["cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"]
    let words = files.flatMap { lines(of: "\(folder)/\($0)") }.flatMap { $0.split(separator: " ") }
    guard words.count == 2, let quota = Int(digits: words[0].utf8),
      let period = Int(digits: words[1].utf8), quota > 0, period > 0
    else { return nil }
    return Double(quota) / Double(period)
  }

  private static func memoryLimit(in folder: String) -> Int? {
    // The kernel does not kill a process at `memory.high`, but it slows it almost to a halt.
    let files = ["memory.max", "memory.high", "memory.limit_in_bytes"]
    let own = files.flatMap { lines(of: "\(folder)/\($0)") }
    // Version 1 also tells of the limits on parents that a container cannot see.
    let key = "hierarchical_memory_limit "
    let inherited = lines(of: "\(folder)/memory.stat").filter { $0.hasPrefix(key) }
    let limits = (own + inherited.map { $0.dropFirst(key.count) }).compactMap {
      Int(digits: $0.utf8)
    }
    return limits.filter { (1..<unlimitedMemory).contains($0) }.min()
  }

  private static func lines(of path: String) -> [Substring] {
    let descriptor = open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { return [] }
    defer { close(descriptor) }
    var bytes: [UInt8] = []
    var piece = [UInt8](repeating: 0, count: 4096)
    while case let count = read(descriptor, &piece, piece.count), count > 0 {
      bytes += piece[..<count]
    }
    return String(utf8: bytes).split(separator: "\n")
  }
}

/// A line of `/proc/self/cgroup`, such as `4:cpu,cpuacct:/docker/1f0c` or `0::/system.slice`.
private struct Membership {
  /// Version 2 has a single hierarchy, and names none.
  let controllers: [Substring]
  let path: [Substring]

  init?(line: Substring) {
    let fields = line.split(separator: ":", maxSplits: 2, omittingEmptySubsequences: false)
    guard fields.count == 3 else { return nil }
    controllers = fields[1].split(separator: ",")
    path = fields[2].split(separator: "/")
    // The process is outside its cgroup namespace, so none of the files in sight are about it.
    if path.contains("..") { return nil }
  }
}

/// A line of `/proc/self/mountinfo` that is about a cgroup file system. See proc(5).
private struct Mount {
  private let isVersion2: Bool
  /// In version 1, these include the controllers.
  private let options: [Substring]
  /// The cgroup that appears at the mount point. In a container it is often the container's own.
  private let top: [Substring]
  private let mountPoint: String

  init?(line: Substring) {
    let fields = line.split(separator: " ", omittingEmptySubsequences: false)
    // A dash ends the optional fields. The type, the source and the options follow it.
    let rest = Array(fields.dropFirst(6).drop { $0 != "-" }.dropFirst())
    guard rest.count >= 3, rest[0] == "cgroup" || rest[0] == "cgroup2" else { return nil }
    isVersion2 = rest[0] == "cgroup2"
    options = rest[2].split(separator: ",")
    top = Self.unescaped(fields[3]).split(separator: "/")
    mountPoint = Self.unescaped(fields[4])
  }

  /// The folders of that cgroup and of its parents, as far as this mount shows them.
  func folders(of membership: Membership) -> [String] {
    let isSameHierarchy =
      isVersion2
      ? membership.controllers.isEmpty : membership.controllers.contains(where: options.contains)
    guard isSameHierarchy, membership.path.starts(with: top) else { return [] }
    let below = membership.path.dropFirst(top.count)
    return (0...below.count).map { mountPoint + "/" + below.prefix($0).joined(separator: "/") }
  }

  /// The kernel writes white space and backslashes in a path as `\` and three octal digits.
  private static func unescaped(_ field: Substring) -> String {
    let parts = field.split(separator: "\\", omittingEmptySubsequences: false)
    return parts.dropFirst().reduce(into: String(parts[0])) { text, part in
      guard let code = UInt8(part.prefix(3), radix: 8) else {
        text += "\\" + part
        return
      }
      text += String(UnicodeScalar(code)) + part.dropFirst(3)
    }
  }
}
