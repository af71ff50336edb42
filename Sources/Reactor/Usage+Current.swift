package import Core
import Glibc

extension Usage {
  /// The descriptor is kept, so that this goes on working when no other is to be had.
  private static let memoryStatus = open("/proc/self/statm", O_RDONLY | O_CLOEXEC)

  package static func current() -> Self {
    var (usage, time, files) = (Self(), timespec(), rlimit())
    var text = [UInt8](repeating: 0, count: 128)
    let length = max(0, pread(memoryStatus, &text, text.count, 0))
    let pages = text[..<length].split(separator: UInt8(ascii: " ")).dropFirst().first
    usage.residentBytes = (pages.flatMap { Int(digits: $0) } ?? 0) * Int(getpagesize())
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
    usage.processorSeconds = Double(time.tv_sec) + Double(time.tv_nsec) / 1e9
    getrlimit(__rlimit_resource_t(RLIMIT_NOFILE.rawValue), &files)
    usage.maxOpenFiles = Int(clamping: files.rlim_cur)
    return usage
  }
}
