package import Core
import Glibc

extension Usage {
  /// This file stays open, so that metrics still work when the process has run out of descriptors.
  private static let memoryStatus = open("/proc/self/statm", O_RDONLY | O_CLOEXEC)

  /// Measures what this process uses now.
  package static func current() -> Self {
    var usage = Self()
    var text = [UInt8](repeating: 0, count: 128)
    let length = max(0, pread(memoryStatus, &text, text.count, 0))
    let pages = text[..<length].split(separator: UInt8(ascii: " ")).dropFirst().first
    usage.residentBytes = (pages.flatMap { Int(digits: $0) } ?? 0) * Int(getpagesize())

    var time = timespec()
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
    usage.processorSeconds = Double(time.tv_sec) + Double(time.tv_nsec) / 1e9

    var files = rlimit()
    getrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &files)
    usage.maxOpenFiles = Int(clamping: files.rlim_cur)
    return usage
  }
}
