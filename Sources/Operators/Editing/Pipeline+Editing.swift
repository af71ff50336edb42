package import Core
import JSON
import Signals
package import Streams

/// An operator whose state an edit would lose, or give another meaning.
package struct StateConflict: Error, Sendable {
  package let name: String
  /// Its place in the stored definition of `pipeline`, or else in that of the run's own.
  package let pointer: String
  package let pipeline: Name?
}

extension Pipeline {
  /// Only a run with the default parameters is ever saved.
  var outline: Outline {
    var outline = Outline()
    outline.add(drafts, with: defaults(replacedBy: nil))
    return outline
  }

  /// Patterns that match every subject which its sources could read. A computed name could be any.
  package var subjectsRead: [NamePattern] {
    let sources = outline.steps.filter { $0.name == SubjectSource.entry.name }
    return Set(sources.map { $0.log.string ?? "**" }).compactMap(NamePattern.init)
  }

  /// What the sources that are subscribed to once for the run read.
  package struct TopLevelLogs {
    package var subjects: Set<NamePattern> = []
    package var hasComputedName = false
    package var pipelines: Set<Name> = []

    package init() {}
  }

  package var topLevelLogs: TopLevelLogs {
    var logs = TopLevelLogs()
    for source in outline.topLevelSources where !source.log.isNull {
      if let pattern = source.pattern {
        logs.subjects.insert(pattern)
      } else if let name = source.log.string.flatMap(Name.init) {
        logs.pipelines.insert(name)
      } else {
        logs.hasComputedName = true
      }
    }
    return logs
  }

  /// The first operator, if any, that keeps a run from going on from a snapshot under this
  /// definition. Only an `always` run can go on from one.
  package func conflict(with snapshot: Snapshot) -> StateConflict? {
    guard let saved = snapshot.outline.flatMap(Outline.init(stored:)) else { return nil }
    var successor = Outline()
    if sharing?.connect == .always { successor = outline }
    return EditPlan(from: saved, to: successor).conflict(with: snapshot)
  }

  /// Whether it has the same sources as another, so that it has nothing to do if that has finished.
  package func hasSameSources(as other: Pipeline) -> Bool {
    outline.topLevelSources.elementsEqual(other.outline.topLevelSources) {
      $0.name == $1.name && $0.arguments == $1.arguments
    }
  }

  /// How the stages in a snapshot pair with this definition's.
  func pairing(for snapshot: Snapshot) throws(SnapshotError) -> StagePairing {
    // Version 1 has no outline, and any other version is refused as it is opened.
    guard snapshot.version == Snapshot.version else { return .unchanged }
    guard let saved = snapshot.outline.flatMap(Outline.init(stored:)) else { throw .damaged }
    let plan = EditPlan(from: saved, to: outline)
    if let conflict = plan.conflict(with: snapshot) { throw .cannotSubscribe(conflict.error) }
    return plan.pairing
  }
}

extension StateConflict {
  /// Says what would be lost, and what to do instead.
  package func explanation(inRunOf run: Name) -> String {
    let place = pipeline.map { "\(pointer) of the pipeline \($0)" } ?? pointer
    return "The run of the pipeline \(run) has state in the \(name) at \(place), which this change "
      + "would lose or give another meaning. To let go of that state, set \"onChange\" in the \"share\" "
      + "of \(run): \"rebuild\" starts again from the retained values, and \"discard\" goes on from here."
  }

  fileprivate var error: StreamError {
    let message = "The definition has no place for what the run's \(name) holds."
    return StreamError(normalizing: [
      "code": "has_state", "message": .string(message), "pointer": .string(pointer),
    ])
  }
}
