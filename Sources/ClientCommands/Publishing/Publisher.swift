package import Core
import JSON
import Reactor

/// `weir pub`: publishes the values of files in order, each once.
///
/// It sends one batch at a time under an idempotency key, and repeats it until it is answered.
/// Whatever ends it early, the values that were published are all those before some place.
package final class Publisher {
  /// The server forgets a key after ten minutes, and a repeat must reach it before then.
  package static let longestRetryTimeout = Interval.minutes(8)

  private static let largestBody = 512 << 10

  private let subject: Name
  private let paths: [String]
  private let format: InputFormat
  private let connection: Connection
  private let backoff: Backoff
  private let progress: ProgressBar
  /// The most values in one request. It falls if the server refuses that many.
  private var batchLimit = 10_000
  private var publishedCount = 0
  private var bytesRead = 0

  /// Throws if a file cannot be read, so that a mistyped path publishes nothing.
  package init(
    of paths: [String], as format: InputFormat, to subject: Name, on server: ServerOptions
  )
    throws
  {
    self.subject = subject
    self.format = format
    self.paths = paths.isEmpty ? [InputFile.standardInput] : paths
    let sizes = try self.paths.map(InputFile.size)
    let progress = ProgressBar(
      totalBytes: sizes.contains(nil) ? nil : sizes.compactMap(\.self).reduce(0, +),
      readsStandardInput: self.paths.contains(InputFile.standardInput))
    self.progress = progress
    connection = try Connection(to: server)
    backoff = Backoff(on: connection, timeout: .minutes(5)) { message in
      progress.clear()
      Console.complain(message)
    }
  }

  package func run(thenFinish finishes: Bool) throws {
    do {
      defer { progress.clear() }
      connection.makeContact()
      for path in paths { try publish(InputFile(path: path)) }
      if finishes { try finish() }
    } catch {
      throw CommandError("\(error) \(publishedCount) published before that.")
    }
    Console.print("\(publishedCount) published")
  }

  private func publish(_ file: InputFile) throws {
    var reader = format.makeReader()
    let countBefore = publishedCount
    while true {
      let (piece, isLast) = try file.nextPiece()
      var batch = ValueBatch()
      let reading = Result { try reader.read(piece, isLast: isLast, into: &batch) }
      bytesRead += piece.count
      do {
        try publish(batch)
      } catch let refusal as Refusal {
        throw CommandError("\(file.name), value \(publishedCount - countBefore + 1): \(refusal)")
      }
      if case .failure(let fault) = reading { throw CommandError("\(file.name): \(fault)") }
      if isLast { return }
    }
  }

  private func publish(_ batch: ValueBatch) throws {
    var next = 0
    while next < batch.count {
      var body: [UInt8] = []
      var count = 0
      for value in batch[next...].prefix(batchLimit) {
        guard count == 0 || body.count + value.count < Self.largestBody else { break }
        body += value
        body.append(UInt8(ascii: "\n"))
        count += 1
      }
      do {
        try send(body, count: count)
      } catch let refusal as Refusal where count > 1 && refusal.isCausedByBody {
        // The batch is more than the subject takes at once, or has a value that it does not take.
        // Halving the batch either makes it fit, or in the end singles out that value.
        batchLimit = count / 2
        continue
      }
      next += count
      publishedCount += count
      progress.show(
        values: publishedCount,
        bytes: max(0, bytesRead - batch.bytes.count + batch.size(ofFirst: next)))
    }
  }

  private func send(_ body: [UInt8], count: Int) throws {

    let request = Request(
      path: "/subjects/\(subject)",
      headers: [
        ("Content-Type", "application/x-ndjson"), ("Idempotency-Key", .randomHex()),
      ], body: body)
    var isInDoubt = false
    do {
      let reply = try backoff.retrying {
        do {
          return try connection.send(request)
        } catch let interruption as Interruption {
          isInDoubt = isInDoubt || (connection.hasConnected && !interruption.isBackPressure)
          throw interruption
        }
      }
      guard reply.json?["count"]?.int == count else { throw Refusal(reply) }
    } catch let refusal as Refusal where refusal.isCausedByBody {
      throw refusal
    } catch  where isInDoubt {
      throw CommandError("\(error) The next \(count) may or may not have been published.")
    }
  }

  private func finish() throws {
    do {
      _ = try backoff.retrying { try connection.send(Request(path: "/subjects/\(subject)/finish")) }
    } catch let refusal as Refusal where refusal.code == "completed" {
      // This is also the answer to a repeat, if the first answer was lost.
    }
  }
}

extension Refusal {
  /// Whether the values are at fault, so that no attempt with this body can have succeeded.
  fileprivate var isCausedByBody: Bool { [400, 413, 422].contains(status) }
}
