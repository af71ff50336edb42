import Core

/// Small writes that are sent one after another, a few microseconds later. `Arrivals` says why.
///
/// Nothing waits for more to come: the event loop empties this after each of its phases.
final class Departures {
  private struct Departure {
    let socket: Socket
    let range: Range<Int>
  }

  /// Larger writes are not worth copying.
  static let maxSize = 1024
  private static let maxCount = 32

  private var departures: [Departure] = []
  private var bytes: [UInt8] = []

  func add(_ more: [UInt8], for socket: Socket) {
    departures.append(Departure(socket: socket, range: bytes.count..<bytes.count + more.count))
    bytes.append(span: more.span)
    if departures.count >= Self.maxCount { send() }
  }

  func send() {
    guard !departures.isEmpty else { return }
    let all = bytes
    for departure in departures { departure.socket.depart(all.span.extracting(departure.range)) }
    _ = consume all
    departures.removeAll(keepingCapacity: true)
    bytes.removeAll(keepingCapacity: true)
  }
}
