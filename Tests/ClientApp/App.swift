import Foundation
import FoundationNetworking
import WeirClient

/// A program of another package, which Tests/Acceptance/test_swift.py builds and drives.
///
/// Its arguments are the server's URL, a scenario and that scenario's own. It prints what it sees, a
/// line at a time, and last of all how the scenario has ended.
@main
enum App {
  static func main() async {
    let arguments = Array(CommandLine.arguments.dropFirst())
    do {
      guard let url = URL(string: arguments[0]) else { throw URLError(.badURL) }
      try await run(arguments[1], with: Array(arguments[2...]), on: Weir(url: url))
      print("done")
    } catch WeirError.refused(let problem) {
      print("refused", problem.status, problem.code)
    } catch let error as WeirError {
      print(error)
    } catch {
      print(type(of: error))
    }
  }

  private static func run(_ scenario: String, with arguments: [String], on weir: Weir) async throws
  {
    let numbers = weir.subject("n", of: Int.self)
    switch scenario {
    case "example": try await runExample(arguments[0], on: weir)
    case "read":
      for try await n in numbers.values(from: .start) { print(n) }
    case "step":
      for try await n in numbers.values(from: .start, prefetch: Int(arguments[0]) ?? 0) {
        print(n)
        if await input() == "break" { break }
      }
      _ = await input()
    case "events":
      for try await event in numbers.events(from: .after(arguments[0])) { print(event) }
    case "starts": try await printFirstValues(of: numbers, after: arguments[0])
    case "send":
      for n in 0..<(Int(arguments[0]) ?? 0) { try await numbers.send(n) }
    case "send-to": try await weir.subject(arguments[0], of: Int.self).send(1)
    case "send-briefly":
      var weir = weir
      weir.sendTimeout = .milliseconds(300)
      try await weir.subject("n", of: Int.self).send(1)
    case "renew": try await copyNumbers(on: Weir(url: weir.url, token: fetchToken))
    case "fixed-token": try await copyNumbers(on: Weir(url: weir.url, token: arguments[0]))
    case "many":
      let weir = Weir(url: weir.url, configuration: .default)
      try await readInManyLoops(weir.subject("n", of: Int.self))
    case "cancel-read":
      try await untilInput { for try await n in numbers.values(from: .start) { print(n) } }
    case "work": try await untilInput { try await work(on: weir) }
    default: print("no such scenario")
    }
  }

  private static func printFirstValues(of numbers: Weir.Subject<Int>, after id: String) async throws
  {
    let starts: [Weir.Start] = [.last(1), .ago(.seconds(60)), .time(.now - 60), .after(id)]
    for start in starts {
      print(try await numbers.values(from: start).first { _ in true } ?? "none")
    }
  }

  private static func copyNumbers(on weir: Weir) async throws {
    let copies = weir.subject("copies", of: Int.self)
    for try await n in weir.subject("n", of: Int.self).values(from: .start) {
      try await copies.send(n)
      print(n)
    }
  }

  /// There are more loops than `URLSession` usually has connections, and each needs demand.
  private static func readInManyLoops(_ numbers: Weir.Subject<Int>) async throws {
    try await numbers.send(contentsOf: 1...10)
    try await numbers.finish()
    try await numbers.finish()
    try await withThrowingTaskGroup(of: Int.self) { loops in
      for _ in 0..<12 {
        loops.addTask { try await numbers.values(from: .start, prefetch: 2).reduce(0, +) }
      }
      for try await sum in loops { print(sum) }
    }
  }

  /// Each value is how many milliseconds its work takes, and a negative one fails.
  private static func work(on weir: Weir) async throws {
    struct Negative: Error {}
    try await weir.group("g", of: Int.self).work(concurrency: 2) { milliseconds in
      print(milliseconds)
      guard milliseconds >= 0 else { throw Negative() }
      try await Task.sleep(for: .milliseconds(milliseconds))
    }
  }

  /// Cancels the operation when a line of input comes.
  private static func untilInput(_ operation: @escaping @Sendable () async throws -> Void)
    async throws
  {
    let task = Task(operation: operation)
    DispatchQueue.global().async {
      _ = readLine()
      task.cancel()
    }
    try await task.value
  }
}

/// Asks the test for a token.
@Sendable func fetchToken() async throws -> String {
  print("token?")
  return await input() ?? ""
}

func input() async -> String? {
  await withCheckedContinuation { continuation in
    DispatchQueue.global().async { continuation.resume(returning: readLine()) }
  }
}
