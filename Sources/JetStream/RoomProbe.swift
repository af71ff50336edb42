import Core
import JSON

/// Finds out whether NATS has room by writing filler, since it does not tell clients a server's limit.
///
/// A node may die when its filler has taken all the room, and then nothing can be written to the
/// journal. So filler has a subject of its own, and any node may delete it without asking the others.
struct RoomProbe {
  /// Each snapshot removes all that is before it in its stream, and so any filler that was overlooked.
  private static let stream = Stream.snapshots
  private static let subject = "weir.snapshot.filler"

  let connection: Connection

  func run(size: Int, then completion: @escaping (_ hasRoom: Bool) -> Void) {
    let filler = [UInt8](repeating: 0, count: connection.partSize)
    func write(_ remaining: Int) {
      guard remaining > 0 else { return removeFiller { completion(true) } }
      connection.store(filler, to: Self.subject) { result in
        if case .success = result {
          write(remaining - filler.count)
        } else {
          removeFiller { completion(false) }
        }
      }
    }
    write(size)
  }

  /// Deletes the filler of any node, from the newest on.
  func removeFiller(then done: @escaping () -> Void) {
    connection.call(
      "STREAM.MSG.GET.\(Self.stream.name)", with: ["last_by_subj": .string(Self.subject)]
    ) { result in
      guard let number = (try? result.get())?["message"]?["seq"]?.sequence else { return done() }
      Self.stream.delete([number..<number + 1], on: connection) { error in
        if error == nil { removeFiller(then: done) } else { done() }
      }
    }
  }
}
