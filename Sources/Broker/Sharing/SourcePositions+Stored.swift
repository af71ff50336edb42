import Core
import JSON
import Subjects

/// The positions as a checkpoint holds them. They are apart from its snapshot, so that a run that cannot go
/// on from that still goes on from here.
extension SourcePositions {
  convenience init(stored: [UInt8]) {
    let json = JSON(minified: stored)
    self.init(
      kept: (json["kept"]?.array ?? []).compactMap(Self.place),
      readers: (json["readers"]?.array ?? []).compactMap { reader in
        guard let (key, end) = Self.place(reader) else { return nil }
        let before = reader["isState"] == true ? reader["before"]?.string : nil
        return Progress(key: key, end: end, beforeState: before.flatMap(Bookmark.init))
      }, start: json["start"]?.string.flatMap(ReadOptions.Start.init))
  }

  var stored: [UInt8] {
    let readers = readers.map { progress in
      var members = Self.members(of: (progress.key, progress.end))
      members["before"] = progress.beforeState.map { .string($0.description) }
      members["isState"] = .bool(progress.beforeState != nil)
      return JSON.object(members)
    }
    let json: JSON = [
      "kept": .array(kept.map { .object(Self.members(of: $0)) }), "readers": .array(readers),
      "start": start.map { .string($0.description) } ?? .null,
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
