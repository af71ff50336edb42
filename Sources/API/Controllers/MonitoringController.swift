import Access
import Broker
import Core
import HTTP
import Log
import Subjects
import Users

/// Reports on the server: whether it is alive, whether it is ready, and its metrics.
final class MonitoringController {
  private let port: BrokerPort
  private let memory: RequestMemory
  private let keys: KeyRing?
  private let diagnostics: API.Diagnostics

  init(port: BrokerPort, memory: RequestMemory, keys: KeyRing?, diagnostics: API.Diagnostics) {
    self.port = port
    self.memory = memory
    self.keys = keys
    self.diagnostics = diagnostics
  }

  func liveness(_ request: Request) {
    request.respond(Response(json: Array(#"{"status":"ok"}"#.utf8)))
  }

  func readiness(_ request: Request) throws {
    if let failure = port.subjects.failure {
      throw Problem(
        .unavailable, "Storage failed: \(failure.message). Weir is ready again once it works.")
    }
    liveness(request)
  }

  /// No series is labelled with a subject, a pipeline or a client, so their number is fixed.
  func metrics(_ request: Request) {
    port.statistics.metrics { [self] metrics in
      var page = PrometheusPage()
      describeTraffic(on: &page)
      describeClients(on: &page)
      describeFlow(metrics, on: &page)
      describeMemory(metrics, on: &page)
      describeResources(metrics, on: &page)
      request.respond(
        Response(
          contentType: "text/plain; version=0.0.4; charset=utf-8", body: Array(page.text.utf8)))
    }
  }

  private func describeTraffic(on page: inout PrometheusPage) {
    let traffic = diagnostics.traffic
    page.gauge("weir_connections", "Open connections.", traffic.openConnections)
    page.counter(
      "weir_connections_total", "Connections accepted.", traffic.acceptedConnections)
    page.gauge(
      "weir_http2_connections", "Open connections that speak HTTP/2.",
      traffic.http2Connections.value)
    page.counter(
      "weir_http2_floods_total", "HTTP/2 connections closed for a flood of frames.",
      traffic.http2Floods.value)
    page.counter(
      "weir_tls_failed_handshakes_total", "TLS handshakes begun and not completed.",
      traffic.failedHandshakes.value)
    if let expiry = diagnostics.certificateExpiry() {
      page.gauge(
        "weir_tls_certificate_expiry_seconds", "When the certificate expires, in Unix time.",
        Int(expiry.seconds))
    }
    let errors = traffic.errorCounts
    page.family(
      "weir_http_errors_total", "counter", "Requests answered with an error.",
      errors.map { ("{status=\"\($0.rawValue)\"}", "\($1)") })
    page.counter(
      "weir_refused_signatures_total", "Publishes whose signature was missing, wrong or too old.",
      diagnostics.refusedSignatures.value)
  }

  private func describeClients(on page: inout PrometheusPage) {
    let broker = port.broker
    page.gauge("weir_clients", "Clients whose use is being counted.", broker.clients.clientCount)
    page.family(
      "weir_limited_total", "counter", "Requests refused by a limit for each client.",
      ClientLimit.allCases.map { ("{limit=\"\($0)\"}", "\(broker.clients.refusalCount(for: $0))") })
    page.gauge("weir_revocations", "Users whose tokens are revoked.", broker.revocations.count)
    page.gauge("weir_present_users", "Present users, summed over subjects.", broker.presence.count)
    page.gauge("weir_provider_keys", "The login provider's usable keys.", keys?.current?.count ?? 0)
    page.counter(
      "weir_failed_key_fetches_total", "Fetches of those that failed.", keys?.failedFetches ?? 0)
  }

  private func describeFlow(_ metrics: BrokerMetrics, on page: inout PrometheusPage) {
    let subjects = metrics.subjects
    page.gauge("weir_subscriptions", "Open subscriptions.", metrics.subscriptions)
    page.counter("weir_published_total", "Values committed to subjects.", subjects.published)
    page.counter("weir_published_bytes_total", "The size of those.", subjects.publishedBytes)
    page.counter("weir_delivered_total", "Values sent to subscribers.", metrics.delivered)
    page.counter(
      "weir_missed_total", "Values that subscribers and runs missed.", metrics.missed)
    page.counter("weir_skipped_total", "Values that stored pipelines skipped.", metrics.skipped)
    page.counter(
      "weir_failed_runs_total", "Times that a run of a stored pipeline failed or stalled.",
      metrics.failedRuns)
    page.gauge("weir_stalled_runs", "Always runs that wait to try again.", metrics.stalledRuns)
    page.gauge(
      "weir_group_waiting", "Values that groups have yet to deliver.", metrics.groupsWaiting)
    page.gauge("weir_group_dead", "Values that groups have set aside.", metrics.groupsDead)
    page.gauge("weir_lag_values", "Values that readers have yet to take.", metrics.lag.total)
    page.gauge("weir_lag_max_values", "The most that one reader has in one log.", metrics.lag.most)
    page.histogram("weir_commit_seconds", "The time that a commit takes.", subjects.commitTimes)
    page.counter(
      "weir_failed_commits_total", "Commits that the store refused.", subjects.failedCommits)
    page.gauge("weir_ready", "1 unless storage is failing.", port.subjects.failure == nil ? 1 : 0)
  }

  private func describeMemory(_ metrics: BrokerMetrics, on page: inout PrometheusPage) {
    let uses = [
      ("logs", metrics.subjects.memoryBytes), ("runs", metrics.runBytes),
      ("bodies", memory.account[.bodies].value), ("replies", memory.account[.replies].value),
      ("bookkeeping", memory.account[.bookkeeping].value),
    ]
    page.family(
      "weir_memory_bytes", "gauge", "What counts against --max-memory.",
      uses.map { ("{use=\"\($0)\"}", "\($1)") })
    page.gauge("weir_waiting_bodies", "Request bodies that wait for memory.", memory.waitingBodies)
    page.gauge(
      "weir_waiting_replies", "Replies and event streams that wait for memory.",
      memory.waitingReplies.value)
  }

  private func describeResources(_ metrics: BrokerMetrics, on page: inout PrometheusPage) {
    let subjects = metrics.subjects
    let usage = diagnostics.usage()
    page.gauge("weir_subjects", "Subjects, and logs of shared pipelines.", subjects.subjects)
    page.gauge("weir_pipelines", "Stored pipelines.", metrics.pipelines)
    page.gauge("weir_groups", "Groups.", metrics.groups)
    page.gauge("weir_runs", "Runs of pipelines that have state.", metrics.runs)
    page.gauge("weir_idempotency_keys", "Idempotency keys in use.", subjects.keys)
    page.gauge(
      "weir_disk_bytes", "What the store takes, in its folder or in NATS.", subjects.diskBytes)
    page.gauge(
      "weir_journal_backlog_bytes", "What a cluster has yet to compact.", subjects.backlogBytes)
    page.gauge(
      "weir_store_full", "1 while retained values fill a cluster's store.",
      subjects.isStoreFull ? 1 : 0)
    page.gauge(
      "weir_held_bytes", "What is kept beyond retention for always runs and groups.",
      subjects.heldBytes + metrics.deadBytes)
    page.gauge("process_resident_memory_bytes", "Resident memory.", usage.residentBytes)
    page.counter("process_cpu_seconds_total", "Processor time.", usage.processorSeconds)
    page.gauge("process_max_fds", "The limit on open files.", usage.maxOpenFiles)
  }
}
