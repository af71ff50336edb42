import JSON
import Streams

/// Works out how a saved run continues under an edited definition, by pairing the steps of the old
/// outline with those of the new.
///
/// Chains pair by position. Within a chain, stateful operators pair by name and in order. Stateless
/// ones pair where they can, so that values in transit stay between the same operators.
struct EditPlan {
  private typealias Step = Outline.Step

  private let old: Outline
  private let new: Outline
  private var migrations: [Int: StagePairing.Migration] = [:]
  /// The old stages whose state, if they hold any, would be lost or would change its meaning.
  private var stagesLosingState: Set<Int> = []

  /// An empty `new` outline means that the run does not continue, so all its state would be lost.
  init(from old: Outline, to new: Outline) {
    self.old = old
    self.new = new
    if new.mainChain.isEmpty {
      discard(old.mainChain)
    } else {
      pair(old.mainChain, with: new.mainChain, isTopLevel: true)
      flagMovedInnerSources()
    }
  }

  /// The first operator that holds state in the snapshot and would lose it.
  func conflict(with snapshot: Snapshot) -> StateConflict? {
    guard !stagesLosingState.isEmpty else { return nil }
    let stageIDs = stagesLosingState.intersection(snapshot.stagesWithState)
    return old.steps.first { stageIDs.contains($0.stageID) }.map {
      StateConflict(name: $0.name, pointer: $0.pointer, pipeline: $0.pipeline)
    }
  }

  var pairing: StagePairing { StagePairing(byStage: migrations) }

  /// Flags each source within an inner publisher that the edit moves. Its read position is saved
  /// with its stage, so the moved source would start anew, and lose or repeat values.
  private mutating func flagMovedInnerSources() {
    func innerSources(of outline: Outline) -> [Step] {
      let topLevel = Set(outline.topLevelSources.map(\.stageID))
      return outline.steps.filter { !$0.log.isNull && !topLevel.contains($0.stageID) }
    }
    var before = innerSources(of: old)
    var after = innerSources(of: new)
    after.removeAll { source in
      guard let migration = migrations[source.stageID], migration.takesState,
        let index = before.firstIndex(where: {
          $0.stageID == migration.predecessor && $0.overlaps(source)
        })
      else { return false }
      before.remove(at: index)
      return true
    }
    for source in before where after.contains(where: source.overlaps) {
      stagesLosingState.insert(source.stageID)
    }
  }

  /// Pairs the steps of two chains. Returns whether the new chain reads something else, in which
  /// case it runs even if the old one had ended.
  @discardableResult
  private mutating func pair(_ before: [Step], with after: [Step], isTopLevel: Bool) -> Bool {
    var successors = Self.pairStateful(before, with: after)
    // Effects pair first. Otherwise a `map` that has moved past one could keep it from pairing, and
    // it would lose its pending publishes.
    for kind in [Statefulness.effect, .none] {
      Self.pair(kind, of: before, with: after, into: &successors) { $0.arguments == $1.arguments }
      Self.pair(kind, of: before, with: after, into: &successors) { _, _ in true }
    }
    for step in after { migrations[step.stageID] = StagePairing.Migration(predecessor: nil) }

    let source = before[0]
    let newSource = after[0]
    var hasNewSource = true
    if source.name == newSource.name, source.definingArguments == newSource.definingArguments {
      hasNewSource =
        carryOver(source, to: newSource, isTopLevel: isTopLevel) || source.log != newSource.log
    } else {
      migrations[newSource.stageID]?.predecessor = source.stageID
      migrations[newSource.stageID]?.takesState = false
      migrations[newSource.stageID]?.rerouted = [.outputs(ofStage: source.stageID)]
      discard(source, isSource: true)
    }
    for index in before.indices.dropFirst().reversed() {
      if let successor = successors[index] {
        carryOver(before[index], to: after[successor], isTopLevel: isTopLevel)
        continue
      }
      discard(before[index], isSource: false)
      // The removed stage's outputs go to the next operator that stays. The inputs that it had not
      // handled go through whatever now stands in its place.
      let gap = Self.gap(around: index, successors: successors, count: after.count)
      reroute(.outputs(ofStage: before[index].stageID), after: after[gap.end - 1])
      reroute(.inputs(ofStage: before[index].stageID), after: after[gap.start - 1])
    }
    guard hasNewSource, isTopLevel else { return false }
    for step in after { migrations[step.stageID]?.hasNewSource = true }
    return true
  }

  /// Pairs two steps, and then their chains. Returns whether there is exactly one such chain and it
  /// has a new source.
  @discardableResult
  private mutating func carryOver(_ step: Step, to successor: Step, isTopLevel: Bool) -> Bool {
    migrations[successor.stageID]?.predecessor = step.stageID
    migrations[successor.stageID]?.keepsArguments = step.arguments == successor.arguments
    let before = old.chains(of: step)
    let after = new.chains(of: successor)
    if after.count < before.count, step.statefulness == .stateByInput {
      stagesLosingState.insert(step.stageID)
    }
    for chain in before.dropFirst(after.count) { discard(chain) }
    let isTopLevel = isTopLevel && step.statefulness != .stateWithInnerPublishers
    return zip(before, after).map { pair($0, with: $1, isTopLevel: isTopLevel) } == [true]
  }

  /// Notes that a step has no successor. Removing a source loses no state, unless it is one that
  /// combines inputs, such as `zip`.
  private mutating func discard(_ step: Step, isSource: Bool) {
    if isSource ? step.statefulness == .stateByInput : step.statefulness.hasState {
      stagesLosingState.insert(step.stageID)
    }
    for chain in old.chains(of: step) { discard(chain) }
  }

  private mutating func discard(_ chain: [Step]) {
    for (index, step) in chain.enumerated() { discard(step, isSource: index == 0) }
  }

  /// Has `step` emit the values of a removed stage. Stages are visited from downstream up, so these
  /// values are newer than any rerouted so far. Only those of a replaced source are newer still.
  private mutating func reroute(_ values: StagePairing.Migration.ReroutedValues, after step: Step) {
    guard var migration = migrations[step.stageID] else { return }
    migration.rerouted.insert(
      values, at: migration.rerouted.count - (migration.takesState ? 0 : 1))
    migrations[step.stageID] = migration
  }

  /// For each old step, the index of the new step that takes over its state. The sources always
  /// pair.
  private static func pairStateful(_ before: [Step], with after: [Step]) -> [Int?] {
    func indicesByName(_ chain: [Step]) -> [String: [Int]] {
      Dictionary(grouping: chain.indices.dropFirst().filter { chain[$0].statefulness.hasState }) {
        chain[$0].name
      }
    }
    var successors = [Int?](repeating: nil, count: before.count)
    successors[0] = 0
    let newIndices = indicesByName(after)
    for (name, indices) in indicesByName(before) {
      guard let others = newIndices[name], others.count == indices.count else { continue }
      for (index, other) in zip(indices, others)
      where before[index].definingArguments == after[other].definingArguments {
        successors[index] = other
      }
    }
    return successors
  }

  private static func pair(
    _ kind: Statefulness, of before: [Step], with after: [Step], into successors: inout [Int?],
    where isMatch: (Step, Step) -> Bool
  ) {
    for (index, step) in before.enumerated()
    where successors[index] == nil && step.statefulness == kind {
      let gap = gap(around: index, successors: successors, count: after.count)
      successors[index] = (gap.start..<max(gap.start, gap.end)).first {
        after[$0].name == step.name && isMatch(step, after[$0]) && !successors.contains($0)
      }
    }
  }

  /// The range of new steps that lies between the successors of an old step's nearest paired
  /// neighbours.
  private static func gap(around index: Int, successors: [Int?], count: Int) -> (
    start: Int, end: Int
  ) {
    let previous = successors[..<index].compactMap(\.self).last ?? 0
    let next = successors[(index + 1)...].compactMap(\.self).first ?? count
    return (previous + 1, next)
  }
}
