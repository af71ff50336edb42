import Core
import Log
import Operators
import Streams

/// The `always` runs that stand still while one change is made to them.
///
/// A run commits all that it has done as it pauses. So the state against which the change is checked
/// is the state that is stored, and a crash at any later point cannot lose or repeat anything.
final class PausedRuns {
  struct Target {
    let name: Name
    let run: LoopBound<SharedRun>
    let revision: Int
  }

  private let context: LoopContext
  private var runs: [LoopBound<SharedRun>] = []
  private var states: [Name: (revision: Int, snapshot: Snapshot?)] = [:]

  init(in context: LoopContext) { self.context = context }

  /// Those of these pipelines whose runs it has not paused, or has since seen changed by others.
  func missing(among names: [Name]) -> [Target] {
    names.compactMap { name in
      context.registry[name]?.state.withLock { state in
        guard state.pipeline?.isAlways == true, let run = state.standingLog?.run,
          states[name]?.revision != state.revision
        else { return nil }
        return Target(name: name, run: run, revision: state.revision)
      }
    }
  }

  func snapshot(of name: Name) -> Snapshot? { states[name]?.snapshot }

  func pause(_ targets: [Target], then completion: @escaping (StoreError?) -> Void) {
    var awaited = targets.count
    var firstFailure: StoreError?
    for target in targets {
      func receive(_ snapshot: Snapshot?, _ failure: StoreError?) {
        states[target.name] = (target.revision, snapshot)
        firstFailure = firstFailure ?? failure
        awaited -= 1
        if awaited == 0 { completion(firstFailure) }
      }
      let receiver = LoopBound(receive, on: context.loop)
      runs.append(target.run)
      target.run.send { run in
        run.pause { [unowned run] failure in
          let snapshot = run.snapshot
          receiver.send { $0(snapshot, failure) }
        }
      }
    }
  }

  func resume() {
    for run in runs { run.send { $0.resume() } }
    runs = []
  }
}
