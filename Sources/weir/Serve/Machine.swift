import Core
import Reactor

/// The cores and the memory that Weir may use, from which two flags take their defaults.
struct Machine {
  private static let mebibyte = 1 << 20

  private let cores = usableCores()
  private let cgroup = ControlGroup()

  /// More threads would only use up the cgroup's CPU time early in each period, and then all be
  /// paused together. Rounding up leaves none of that time unused.
  var defaultThreads: Int {
    Int(min(Double(cores), cgroup.cpuLimit?.rounded(.up) ?? .infinity))
  }

  /// The other half is for what `--max-memory` does not count, such as connections and subjects.
  var defaultMemory: Int {
    guard let limit = cgroup.memoryLimit else { return Limits().memory }
    return min(Limits().memory, max(1, limit / 2 / Self.mebibyte) * Self.mebibyte)
  }

  /// For the log, such as "usable cores: 8, cgroup CPU limit: 1.5, cgroup memory limit: 256MiB".
  var summary: String {
    let cpu = cgroup.cpuLimit.map { "\(($0 * 1000).rounded() / 1000)" } ?? "none"
    let memory = cgroup.memoryLimit?.byteSizeDescription ?? "none"
    return "usable cores: \(cores), cgroup CPU limit: \(cpu), cgroup memory limit: \(memory)"
  }
}
