import Core
import Glibc
import Reactor

@main
enum Weir {
  static let version = "0.2.0"

  private static let usage = """
    Weir streams JSON from curl to browsers, through pipelines, at each subscriber's pace.

    Usage: weir COMMAND [FLAG...]

    Commands:
      serve     Run the server
      pub       Publish files or standard input
      sub       Print the values of a subject, a pattern or a pipeline
      work      Run a command for each value of a group
      apply     Load definitions into a running server
      test      Run pipeline test cases on a virtual clock
      token     Print a signed token
      health    Exit with 0 if the local server is ready

    Run weir COMMAND --help for its flags, and weir --version for the version.
    """

  static func main() {
    var arguments = Array(CommandLine.arguments.dropFirst())
    // Under a zone that counts leap seconds, such as right/UTC, even glibc's `gmtime_r` and `timegm`
    // count them. Weir has no use for local time, and no other thread has started yet. The commands
    // that `work` runs keep the user's zone.
    if arguments.first != "work" { setenv("TZ", "UTC0", 1) }
    if arguments.first == "help", arguments.count > 1 { arguments = [arguments[1], "--help"] }
    do {
      switch arguments.first {
      case "serve": try Serve.parse(arguments.dropFirst())?.run()
      case "pub": try Pub.parse(arguments.dropFirst())?.run()
      case "sub": try Sub.parse(arguments.dropFirst())?.run()
      case "work": try Work.parse(arguments.dropFirst())?.run()
      case "apply": try Apply.parse(arguments.dropFirst())?.run()
      case "test": try Test.parse(arguments.dropFirst())?.run()
      case "token": try Token.parse(arguments.dropFirst())?.run()
      case "health": try Health.parse(arguments.dropFirst())?.run()
      case "--help", "-h", "help": Console.print(usage)
      case "--version", "-V", "version": Console.print("weir \(version)")
      case nil: throw UsageError("give a command.\n\n\(usage)")
      case let name?:
        // What follows an equals sign may be a secret.
        let shown = String(name.prefix { $0 != "=" }).quoted
        throw UsageError("there is no command \(shown).\n\n\(usage)")
      }
    } catch {
      Console.complain("\(error)")
      exit(error is UsageError ? 2 : 1)
    }
    // Worker threads are still turning, so nothing may be torn down under them.
    _exit(0)
  }
}
