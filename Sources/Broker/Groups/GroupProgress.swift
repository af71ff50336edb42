import Core
import JSON
import Log
import Subjects

/// How far a group has come, as it is stored with each commit.
struct GroupProgress {
  private static let section = "group"
  private static let name = "progress"

  /// Where it began, or where the last seek has moved it. `nil` until it has opened its source.
  var origin: Bookmark?
  var settled = SettledRanges()
  var acked = 0

  init() {}

  init(restoring saved: KeyedState.Sections) {
    guard let json = saved[Self.section]?[Self.name].map(JSON.init(minified:)) else { return }
    origin = json["origin"]?.string.flatMap(Bookmark.init)
    acked = json["acked"]?.int ?? 0
    var steps = (json["settled"]?.array ?? []).compactMap { $0.int.flatMap(UInt64.init(exactly:)) }[
      ...]
    var end: UInt64 = 0
    while let gap = steps.popFirst(), let length = steps.popFirst(),
      max(end, gap, length) < .maxIDField
    {
      settled.insert(end + gap..<end + gap + length)
      end += gap + length
    }
  }

  /// The ranges are a list of steps: the distance to the start of one, its length, and so on.
  func edit(for owner: String) -> StateEdit {
    var text: [UInt8] = []
    text.append(ascii: #"{"origin":""#)
    origin?.write(to: &text)
    text.append(ascii: #"","acked":"#)
    text.append(number: UInt64(acked))
    text.append(ascii: #","settled":["#)
    var end: UInt64 = 0
    for range in settled.ranges {
      if end > 0 { text.append(ascii: ",") }
      text.append(number: range.lowerBound - end)
      text.append(ascii: ",")
      text.append(number: range.upperBound - range.lowerBound)
      end = range.upperBound
    }
    text.append(ascii: "]}")
    return .setJSON(StateKey(owner: owner, section: Self.section, name: Self.name), text)
  }
}
