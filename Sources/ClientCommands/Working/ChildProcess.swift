import CProcess
import Core
import Glibc
import Reactor

/// A running command. It shares standard output and standard error with this process.
struct ChildProcess {
  /// How a command has ended.
  enum Ending: Equatable, CustomStringConvertible {
    case exit(status: Int32)
    case signal(number: Int32)

    var description: String {
      switch self {
      case .exit(let status): "exit status \(status)"
      case .signal(let number): "signal \(number)"
      }
    }
  }

  private static let longestPause = Interval.milliseconds(50)

  private var id = pid_t()

  /// Throws unless there is a program of that name, where `init` will look for it.
  static func requireProgram(_ name: String) throws {
    let path = getenv("PATH").map { String(cString: $0) } ?? "/bin:/usr/bin"
    let folders = path.split(separator: ":", omittingEmptySubsequences: false)
    let places = name.contains("/") ? [name] : folders.map { "\($0.isEmpty ? "." : $0)/\(name)" }
    let isFound = places.contains { place in
      var status = stat()
      return access(place, X_OK) == 0 && stat(place, &status) == 0
        && status.st_mode & S_IFMT == S_IFREG
    }
    guard isFound else { throw CommandError("there is no program \(name.quoted) to run.") }
  }

  /// Starts a program, with no shell.
  ///
  /// - Parameters:
  ///   - arguments: The program, and then its arguments.
  ///   - input: All of its standard input.
  ///   - variables: What it has in its environment besides this process's own.
  init(_ arguments: [String], input: [UInt8], variables: [String: String]) throws {
    // A file in memory, unlike a pipe, takes any amount at once, whether or not the command reads it.
    let file = memfd_create("value", UInt32(MFD_CLOEXEC))
    defer { close(file) }
    guard file >= 0, Console.write(input, to: file), lseek(file, 0, SEEK_SET) == 0 else {
      throw CommandError(cannot: "keep a value for the command")
    }

    var actions = posix_spawn_file_actions_t()
    posix_spawn_file_actions_init(&actions)
    defer { posix_spawn_file_actions_destroy(&actions) }
    posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO)
    // libcurl's sockets are not close-on-exec.
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1)

    // This process ignores SIGPIPE, which the command must not inherit.
    var attributes = posix_spawnattr_t()
    posix_spawnattr_init(&attributes)
    defer { posix_spawnattr_destroy(&attributes) }
    var signals = sigset_t()
    sigemptyset(&signals)
    sigaddset(&signals, SIGPIPE)
    posix_spawnattr_setsigdefault(&attributes, &signals)
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGDEF))

    let argumentList = arguments.map { strdup($0) } + [nil]
    let variableList = Self.environment(adding: variables).map { strdup($0) } + [nil]
    defer { for text in argumentList + variableList { free(text) } }
    let code = posix_spawnp(&id, arguments[0], &actions, &attributes, argumentList, variableList)
    guard code == 0 else { throw CommandError(cannot: "run \(arguments[0].quoted)", code: code) }
  }

  /// Waits for the end, and returns `nil` if it has not come in time.
  func wait(timeout: Interval) throws -> Ending? {
    let clock = SystemClock()
    let start = clock.now
    var status: Int32 = 0
    // `waitpid` has no timeout. The pauses grow with the wait, so a quick command is noticed quickly.
    while true {
      let result = waitpid(id, &status, WNOHANG)
      guard result >= 0 else { throw CommandError(cannot: "wait for the command") }
      if result == id { break }
      let waited = clock.now - start
      if waited >= timeout { return nil }
      min(Interval(nanoseconds: 200_000 + waited.nanoseconds / 8), Self.longestPause).sleep()
    }
    let signal = status & 0x7f
    return signal == 0 ? .exit(status: status >> 8 & 0xff) : .signal(number: signal)
  }

  private static func environment(adding variables: [String: String]) -> [[CChar]] {
    var entries = variables.map { Array("\($0.key)=\($0.value)".utf8CString) }
    var next = weir_environment()
    while let entry = next?.pointee {
      // The others are copied as bytes, since they need not be UTF-8.
      if variables[String(String(cString: entry).prefix { $0 != "=" })] == nil {
        entries.append(Array(UnsafeBufferPointer(start: entry, count: strlen(entry) + 1)))
      }
      next = next?.successor()
    }
    return entries
  }
}
