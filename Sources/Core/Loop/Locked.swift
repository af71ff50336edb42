import Glibc

/// State that several threads share, together with the mutex that guards it.
///
/// No thread owns the state. It can be reached only inside `withLock`, so only one thread sees it
/// at a time. The lock is not re-entrant: `body` must not lock it again, and should not block.
///
/// This wraps `pthread_mutex_t` because ThreadSanitizer reports false races on
/// `Synchronization.Mutex`.
@usableFromInline
package final class Locked<State>: @unchecked Sendable {
  /// Allocated separately, because a mutex must not move. It lives exactly as long as this object.
  private let mutex = UnsafeMutablePointer<pthread_mutex_t>.allocate(capacity: 1)
  @usableFromInline var state: State

  package init(_ state: sending State) {
    self.state = state
    // An adaptive mutex spins briefly before it sleeps. Weir holds its locks for less time than it
    // takes to put a thread to sleep.
    var attributes = pthread_mutexattr_t()
    pthread_mutexattr_init(&attributes)
    pthread_mutexattr_settype(&attributes, Int32(PTHREAD_MUTEX_ADAPTIVE_NP))
    pthread_mutex_init(mutex, &attributes)
    pthread_mutexattr_destroy(&attributes)
  }

  deinit {
    pthread_mutex_destroy(mutex)
    mutex.deallocate()
  }

  /// Runs `body` with exclusive access to the state. No reference into the state may escape it.
  @inlinable package func withLock<Result, Failure>(
    _ body: (inout State) throws(Failure) -> Result
  ) throws(Failure) -> Result {
    lock()
    defer { unlock() }
    return try body(&state)
  }

  @usableFromInline func lock() { pthread_mutex_lock(mutex) }
  @usableFromInline func unlock() { pthread_mutex_unlock(mutex) }
}
