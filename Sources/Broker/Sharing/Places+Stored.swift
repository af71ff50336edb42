import Core
import JSON
import Subjects

/// Places as a checkpoint holds them. They are apart from its snapshot, so that a run that cannot go
/// on from that still goes on from here.
extension Places {
  convenience init(stored: [UInt8]) {
    let json = JSON(minified: stored)
    self.init(
      kept: (json["kept"]?.array ?? []).compactMap(Self.place),
      readers: (json["readers"]?.array ?? []).compactMap { reader in
        guard let (key, end) = Self.place(reader) else { return nil }
        let before = reader["before"]?.string.flatMap(Bookmark.init)
        let sequence = reader["last"]?.string.flatMap { UInt64($0) }
        return Progress(
          key: key, end: end, last: sequence.flatMap { last in before.map { (last, $0) } },
          isState: reader["isState"] == true)
      })
  }

  var stored: [UInt8] {
    let readers = readers.map { progress in
      var members = Self.members(of: (progress.key, progress.end))
      members["last"] = progress.last.map { .string("\($0.sequence)") }
      members["before"] = progress.last.map { .string($0.before.description) }
      members["isState"] = .bool(progress.isState)
      return JSON.object(members)
    }
    let json: JSON = [
      "kept": .array(kept.map { .object(Self.members(of: $0)) }), "readers": .array(readers),
    ]
    return json.encoded
  }

  private static func members(of place: Place) -> JSON.Object {
    [
      "log": .string(place.key.log), "site": .string(place.key.site),
      "at": .string(place.bookmark.description),
    ]
  }

  private static func place(_ json: JSON) -> Place? {
    guard let log = json["log"]?.string, let site = json["site"]?.string,
      let bookmark = json["at"]?.string.flatMap(Bookmark.init)
    else { return nil }
    return (Key(log: log, site: site), bookmark)
  }
}
