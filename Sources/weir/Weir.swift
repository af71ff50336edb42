import Core
import Glibc
import Reactor

@main
enum Weir {
  private static let usage = """
    Weir streams JSON from curl to browsers, through pipelines, at each subscriber's pace.

    Usage: weir COMMAND [FLAG...]

    Commands:
      serve     Run the server
      test      Run pipeline test cases on a virtual clock
      health    Exit with 0 if the local server is ready

    Run weir COMMAND --help for its flags.
    """

  static func main() {
    let arguments = Array(CommandLine.arguments.dropFirst())
    do {
      switch arguments.first {
      case "serve": try Serve.parse(arguments.dropFirst())?.run()
      case "test": try Test.parse(arguments.dropFirst())?.run()
      case "health": try Health.parse(arguments.dropFirst())?.run()
      case "--help", "-h", "help": Console.print(usage)
      case nil: throw UsageError("give a command.\n\n\(usage)")
      case let name?: throw UsageError("there is no command \(name.quoted).\n\n\(usage)")
      }
    } catch {
      Console.log("\(error)")
      exit(error is UsageError ? 2 : 1)
    }
    // Worker threads are still turning, so nothing may be torn down under them.
    _exit(0)
  }
}
