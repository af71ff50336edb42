package import Core
package import Subjects

/// Where a stream stood after an event: all that is needed to resume it, on any connection.
package enum EventID: Hashable, Sendable {
  case subjects(Bookmark)
  case pipeline(PipelinePosition)
  /// The streams of `/events`, joined by `~`.
  case many(subjects: Bookmark?, pipelines: [PipelinePosition])
  /// Of any event of a group's worker. The group knows what is owed, so there is no place to tell.
  case delivery
  /// There is nothing to resume.
  case completion

  private static let completionText = "weir-done"

  package init?(_ text: String) {
    if text == Self.completionText {
      self = .completion
      return
    }
    let parts = text.split(separator: "~", omittingEmptySubsequences: false).map(String.init)
    let bookmark = Bookmark(parts[0])
    let rest = parts.dropFirst(bookmark == nil ? 0 : 1)
    let pipelines = rest.compactMap(PipelinePosition.init)
    guard pipelines.count == rest.count else { return nil }
    self = .many(subjects: bookmark, pipelines: pipelines)
  }

  var bookmark: Bookmark? {
    switch self {
    case .subjects(let bookmark): bookmark
    case .many(let bookmark, _): bookmark
    case .pipeline, .delivery, .completion: nil
    }
  }

  var pipelines: [PipelinePosition] {
    switch self {
    case .pipeline(let position): [position]
    case .many(_, let positions): positions
    case .subjects, .delivery, .completion: []
    }
  }

  func position(ofPipeline name: Name?) -> PipelinePosition? {
    let tag = PipelinePosition.Tag(name: name, fingerprint: 0)
    return pipelines.first { $0.tag.name == tag.name }
  }

  var isOfSubject: Bool { pipelines.isEmpty && position != nil }

  /// The place in one log, if that is what this is.
  package var position: Position? {
    var place = bookmark
    if place == nil, pipelines.count == 1, case .log(let bookmark, nil) = pipelines[0].place {
      place = bookmark
    }
    return if case .subject(let position) = place { position } else { nil }
  }

  /// Appends URL-safe ASCII.
  package func write(to text: inout [UInt8]) {
    switch self {
    case .subjects(let bookmark):
      bookmark.write(to: &text)
    case .pipeline(let position):
      position.write(to: &text)
    case .many(let bookmark, let positions):
      bookmark?.write(to: &text)
      for (index, position) in positions.enumerated() {
        if index > 0 || bookmark != nil { text.append(ascii: "~") }
        position.write(to: &text)
      }
    case .delivery:
      text.append(ascii: "weir-group")
    case .completion:
      text.append(contentsOf: Self.completionText.utf8)
    }
  }
}
