import Core
import JSON
import Operators
import Signals
import Streams
import Subjects

/// What a stateless pipeline made of the latest records of its subject.
///
/// Under load its subscribers stand at different positions, and so get different pages.
struct RecentOutputs {
  private struct Entry {
    let outputs: [Transform.Output]
    let weight: Int
  }

  /// It holds far less than its subscribers' sockets may.
  private static let weightPerUser = 4 << 10
  private static let maxWeight = 512 << 10

  private var entries = Deque<Entry>()
  private var incarnation: UInt64 = 0
  /// The offset after the last entry's record.
  private var end = 0
  private var weight = 0

  subscript(before position: Position) -> [Transform.Output]? {
    let index = position.offset - (end - entries.count)
    return position.incarnation == incarnation && entries.indices.contains(index)
      ? entries[index].outputs : nil
  }

  /// Those of a subscriber that is behind the others are not worth keeping.
  mutating func remember(_ outputs: [Transform.Output], before position: Position, users: Int) {
    guard position.incarnation != incarnation || position.offset >= end else { return }
    if position.incarnation != incarnation || position.offset > end {
      self = Self(incarnation: position.incarnation)
    }
    let size = outputs.reduce(Page.framing) { $0 + $1.weight }
    entries.append(Entry(outputs: outputs, weight: size))
    end = position.offset + 1
    weight = weight + size
    while weight > min(users * Self.weightPerUser, Self.maxWeight), let oldest = entries.popFirst()
    {
      weight -= oldest.weight
    }
  }

  init(incarnation: UInt64 = 0) { self.incarnation = incarnation }
}

extension Transform.Output {
  var weight: Int {
    switch self {
    case .value(let bytes): bytes.count + Page.framing
    case .warning(let error), .failure(let error): error.json.encoded.count + Page.framing
    }
  }
}
