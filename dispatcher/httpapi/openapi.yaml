openapi: 3.0.3
info:
  title: Petri
  version: "1"
  description: >-
    Runs scripts over batches of JSON items, each item in a new sandbox. A key belongs to one tenant.
    An operation takes a key with any of its x-scopes, or with all of them if it has x-all-scopes.
  license: {name: Apache-2.0}
security: [{bearer: []}]

paths:
  /v1/scripts:
    get:
      operationId: listScripts
      summary: List the latest version of each script
      x-scopes: [read, scripts]
      parameters: [{name: archived, in: query, description: List the archived scripts instead., schema: {type: boolean}}]
      responses: &scripts
        "200": {description: The scripts., content: {application/json: {schema: {$ref: "#/components/schemas/ScriptList"}}}}
        default: &problem {$ref: "#/components/responses/Problem"}
  /v1/scripts/{name}:
    parameters: [&name {name: name, in: path, required: true, schema: {type: string, maxLength: 128}}]
    put:
      operationId: pushScript
      summary: Store a script's next version, if it compiles
      x-scopes: [scripts]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ScriptSpec"}}}}
      responses: &script
        "200": {description: The version., content: {application/json: {schema: {$ref: "#/components/schemas/Script"}}}}
        default: *problem
    get:
      operationId: getScript
      summary: Read a version with its source; by default the latest
      x-scopes: [read, scripts]
      parameters: [&version {name: version, in: query, schema: {type: integer, minimum: 1}}]
      responses: *script
  /v1/scripts/{name}/versions:
    parameters: [*name]
    get: {operationId: listVersions, summary: "List a script's versions, newest first", x-scopes: [read, scripts], responses: *scripts}
  /v1/scripts/{name}/archive:
    parameters: [*name]
    post: {operationId: archiveScript, summary: Stop a script from taking new items, x-scopes: [scripts], responses: *script}
  /v1/scripts/{name}/restore:
    parameters: [*name]
    post: {operationId: restoreScript, summary: Undo an archive, x-scopes: [scripts], responses: *script}
  /v1/scripts/{name}/run:
    parameters: [*name]
    post:
      operationId: run
      summary: Run one item on the interactive lane, and wait for it
      x-scopes: [submit]
      parameters:
        - *version
        - &release {name: release, in: query, schema: {type: string}}
        - &now {name: now, in: query, description: The time that scripts see., schema: {type: string}}
        - &timeout {name: timeout, in: query, description: Seconds for the whole batch., schema: {type: number}}
        - &idempotency {name: Idempotency-Key, in: header, description: A repeat gets the first request's batch., schema: {type: string, maxLength: 255}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}}
      responses:
        "200": {description: The item's outcome., content: {application/json: {schema: {$ref: "#/components/schemas/RunResult"}}}}
        default: *problem
  /v1/scripts/{name}/try:
    parameters: [*name]
    post:
      operationId: try
      summary: Run a draft on a sample or a past item, with fetch denied
      x-scopes: [scripts, read]
      x-all-scopes: true
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TryRequest"}}}}
      responses:
        "200": {description: The draft's outcome., content: {application/json: {schema: {$ref: "#/components/schemas/Envelope"}}}}
        default: *problem
  /v1/scripts/{name}/compare:
    parameters: [*name]
    post:
      operationId: compare
      summary: Run a candidate on recent items, and compare its outcomes with the stored ones
      x-scopes: [scripts, read]
      x-all-scopes: true
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CompareRequest"}}}}
      responses:
        "200": {description: What changed., content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}}
        default: *problem

  /v1/releases:
    get:
      operationId: listReleases
      summary: List the releases
      x-scopes: [read, scripts]
      responses:
        "200": {description: The releases., content: {application/json: {schema: {$ref: "#/components/schemas/ReleaseList"}}}}
        default: *problem
  /v1/releases/{name}:
    parameters: [*name]
    put:
      operationId: createRelease
      summary: Pin a version of each script under a name, for good
      x-scopes: [scripts]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ReleaseSpec"}}}}
      responses: &released
        "200": {description: The release., content: {application/json: {schema: {$ref: "#/components/schemas/Release"}}}}
        default: *problem
    get: {operationId: getRelease, summary: Read a release, x-scopes: [read, scripts], responses: *released}

  /v1/batches:
    post:
      operationId: submit
      summary: Accept a batch, whole or not at all
      description: The script, version and release in the query apply to items that lack them.
      x-scopes: [submit]
      parameters:
        - &scriptName {name: script, in: query, schema: {type: string}}
        - *version
        - *release
        - &wait {name: wait, in: query, description: Wait for every outcome., schema: {type: boolean}}
        - *now
        - *timeout
        - *idempotency
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/BatchRequest"}}
          application/x-ndjson: {schema: {$ref: "#/components/schemas/Item"}}
      responses: &accepted
        "200": {description: The batch with its results., content: &batch {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}}
        "202": {description: "The batch, which goes on.", content: *batch}
        default: *problem
    get:
      operationId: listBatches
      summary: List batches, newest first
      x-scopes: [read]
      parameters:
        - {name: lane, in: query, schema: &lane {type: string, enum: [interactive, bulk]}}
        - &before {name: before, in: query, description: The next of an earlier page., schema: {type: string}}
        - &limit {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 1000}}
      responses:
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/BatchList"}}}}
        default: *problem
  /v1/batches/{id}:
    parameters: [&id {name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getBatch
      summary: Read a batch's progress
      x-scopes: [read, submit]
      responses: &progress
        "200": {description: The batch., content: *batch}
        default: *problem
  /v1/batches/{id}/results:
    parameters: [*id]
    get:
      operationId: getResults
      summary: Stream envelopes in submission order
      x-scopes: [read, submit]
      parameters:
        - {name: failed, in: query, description: Only failures., schema: {type: boolean}}
        - {name: follow, in: query, description: Wait for each envelope in turn., schema: {type: boolean}}
        - *wait
        - {name: from, in: query, description: The least index., schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0}}
      responses:
        "200": {description: An envelope a line., content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Envelope"}}}}
        default: *problem
  /v1/batches/{id}/items/{index}:
    parameters: [*id, {name: index, in: path, required: true, schema: {type: integer, minimum: 0}}]
    get:
      operationId: getItem
      summary: Read an item as it was accepted, with its result
      x-scopes: [read]
      responses:
        "200": {description: The item., content: {application/json: {schema: {$ref: "#/components/schemas/StoredItem"}}}}
        default: *problem
  /v1/batches/{id}/cancel:
    parameters: [*id]
    post: {operationId: cancel, summary: End every item that has no outcome yet, x-scopes: [submit], responses: *progress}
  /v1/batches/{id}/replay:
    parameters: [*id]
    post:
      <<: &replay
        x-scopes: [submit]
        parameters: [*wait, *idempotency]
        requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ReplayRequest"}}}}
        responses: *accepted
      operationId: replayBatch
      summary: Run a batch's open failures again, as a new batch
  /v1/replays:
    post: {<<: *replay, operationId: replay, summary: "Run open failures of any batches again, as a new batch"}

  /v1/failures:
    get:
      operationId: listFailures
      summary: Count the failures that no replay has mended, by cause
      x-scopes: [read]
      parameters:
        - &batchID {name: batch, in: query, schema: {type: string}}
        - *scriptName
        - *version
        - {name: code, in: query, schema: &codes {type: array, items: {$ref: "#/components/schemas/Code"}}}
        - {name: message, in: query, schema: {type: string}}
        - &from {name: from, in: query, description: An RFC 3339 time or a date in UTC., schema: {type: string}}
        - &to {name: to, in: query, description: "As from. A time is exclusive, and a date inclusive.", schema: {type: string}}
        - *limit
      responses:
        "200": {description: The largest groups., content: {application/json: {schema: {$ref: "#/components/schemas/FailureList"}}}}
        default: *problem
  /v1/usage:
    get:
      operationId: getUsage
      summary: Add up code_ms and items, by day and script
      x-scopes: [read]
      parameters: [*scriptName, *from, *to, {name: format, in: query, schema: {type: string, enum: [json, csv]}}]
      responses:
        "200":
          description: The usage.
          content: {application/json: {schema: {$ref: "#/components/schemas/Usage"}}, text/csv: {schema: {type: string}}}
        default: *problem
  /v1/audit:
    get:
      operationId: getAudit
      summary: List scripts' requests, allowed or denied, newest first
      x-scopes: [read]
      parameters:
        [*batchID, *scriptName, {name: host, in: query, schema: {type: string}}, {name: denied, in: query, schema: {type: boolean}}, *from, *to, *before, *limit]
      responses:
        "200": {description: One page., content: {application/json: {schema: {$ref: "#/components/schemas/AuditList"}}}}
        default: *problem
  /v1/account:
    get:
      operationId: getAccount
      summary: Read the key's scopes and its tenant's limits
      x-scopes: [read, submit, scripts]
      responses:
        "200": {description: The account., content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        default: *problem
  /v1/runtimes:
    get:
      operationId: listRuntimes
      summary: List the languages that live executors offer
      x-scopes: [read, submit, scripts]
      responses:
        "200": {description: The languages., content: {application/json: {schema: {$ref: "#/components/schemas/RuntimeList"}}}}
        default: *problem

  /api/v1/macros/execute-batch:
    post:
      operationId: executeMacros
      summary: Run up to 5,000 items and wait for them, as openJII does
      x-scopes: [submit]
      security: &signed [{keyID: [], timestamp: [], signature: []}, {bearer: []}]
      parameters: [*idempotency]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MacroBatch"}}}}
      responses:
        "200": {description: The results in request order., content: {application/json: {schema: {$ref: "#/components/schemas/MacroResults"}}}}
        default: *problem
  /api/v1/macros/{id}/execute:
    parameters: [*id]
    post:
      operationId: executeMacro
      summary: Run one item and wait for it, as openJII does
      x-scopes: [submit]
      security: *signed
      parameters: [*idempotency]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/MacroRun"}}}}
      responses:
        "200": {description: The result., content: {application/json: {schema: {$ref: "#/components/schemas/MacroResult"}}}}
        default: *problem

  /healthz:
    get: {operationId: healthy, summary: Answer while the process runs, security: [], responses: {"200": {description: It runs.}}}
  /readyz:
    get: {operationId: ready, summary: Say whether work would move now, security: [], responses: {"200": {description: It would.}, default: *problem}}
  /openapi.json:
    get: {operationId: getOpenAPI, summary: Read this document, security: [], responses: {"200": {description: The document.}}}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    keyID: {type: apiKey, in: header, name: x-api-key-id}
    timestamp: {type: apiKey, in: header, name: x-databricks-timestamp, description: "Unix seconds, within 5 minutes."}
    signature:
      type: apiKey
      in: header
      name: x-databricks-signature
      description: >-
        The hex HMAC-SHA256 of TIMESTAMP:CANONICAL. CANONICAL is the body with keys sorted, no spaces,
        non-ASCII text unescaped, and numbers spelled as sent.
  responses:
    Problem:
      description: The request failed as a whole (RFC 9457). A bad item is that item's error instead.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: &text {type: string}
        title: *text
        status: &integer {type: integer, format: int64}
        detail: *text
        code: &code {$ref: "#/components/schemas/Code"}
        line: *integer
        batch: *text
    Code:
      type: string
      enum:
        [timeout, fuel_exhausted, memory_limit, output_limit, invalid_input, script_not_found, compile_error, script_error,
         invalid_output, runtime_unavailable, executor_crashed, deadline_exceeded, cancelled, quota_exceeded]
    Language: {type: string, enum: [jsonlogic, wasm, javascript, typescript, python, r]}
    Limits: {type: object, properties: {timeout_ms: *integer, fuel: *integer, memory_bytes: *integer, output_bytes: *integer}}
    ScriptSpec:
      type: object
      required: [language, source]
      properties: &spec
        language: &language {$ref: "#/components/schemas/Language"}
        source: {type: string, description: "The text, or a wasm module in base64."}
        limits: &limits {$ref: "#/components/schemas/Limits"}
        allow_hosts: &texts {type: array, items: *text}
    Script:
      type: object
      required: [name, version, digest, language, created_at]
      properties:
        {<<: *spec, name: *text, version: *integer, digest: *text, created_at: &time {type: string, format: date-time}, archived: &flag {type: boolean}}
    ScriptList: {type: object, required: [scripts], properties: {scripts: {type: array, items: {$ref: "#/components/schemas/Script"}}}}
    ReleaseSpec: {type: object, required: [scripts], properties: {scripts: &versions {type: object, additionalProperties: *integer}}}
    Release: {type: object, required: [name, scripts, created_at], properties: {name: *text, scripts: *versions, created_at: *time}}
    ReleaseList: {type: object, required: [releases], properties: {releases: {type: array, items: {$ref: "#/components/schemas/Release"}}}}

    Item:
      type: object
      properties: &item
        id: &itemID {description: The caller's own; it may repeat., oneOf: [*text, &number {type: number}]}
        script: *text
        version: *integer
        release: {type: string, description: In place of version.}
        data: &any {description: Any JSON value., nullable: true}
        context: {type: object, nullable: true}
        upstream: {type: array, description: In place of context., maxItems: 10000, items: {$ref: "#/components/schemas/Cell"}}
        device: {description: "An object with an id, or the id alone."}
        timeout_ms: *integer
    Cell:
      type: object
      required: [name, kind]
      properties:
        name: *text
        kind: {type: string, enum: [question, protocol, command, macro]}
        answer: *any
        output: *any
        device_outputs: {type: object, description: An output for each device's id.}
    StoredItem:
      type: object
      required: [index, now]
      properties: {<<: *item, index: *integer, text: *text, now: *time, result: &envelope {$ref: "#/components/schemas/Envelope"}}
    Error:
      type: object
      required: [code, message, retryable]
      properties: {code: *code, message: *text, line: *integer, stack: *text, retryable: *flag}
    Envelope:
      type: object
      required: [index, success, code_ms, fuel]
      properties: &outcome
        index: *integer
        id: *itemID
        script: *text
        version: *integer
        original_batch: *text
        original_index: *integer
        success: *flag
        output: *any
        code_ms: *number
        fuel: *integer
        logs: *texts
        warnings: *texts
        error: &error {$ref: "#/components/schemas/Error"}
    RunResult: {type: object, required: [batch, index, success, code_ms, fuel], properties: {<<: *outcome, batch: *text}}
    BatchRequest:
      type: object
      required: [items]
      properties: {items: {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Item"}}, wait: *flag, timeout: *number, now: *time}
    Batch:
      type: object
      required: [id, state, total, succeeded, failed, created_at]
      properties:
        id: *text
        state: {type: string, enum: [queued, running, done, cancelled]}
        total: *integer
        succeeded: *integer
        failed: *integer
        created_at: *time
        finished_at: *time
        lane: *lane
        now: *time
        deadline: *time
        replay: *flag
        scripts: {type: array, items: {type: object, properties: {name: *text, version: *integer, digest: *text}}}
        runtimes: *texts
        results: {type: array, items: *envelope}
    BatchList: {type: object, required: [batches], properties: {batches: {type: array, items: {$ref: "#/components/schemas/Batch"}}, next: *text}}
    ReplayRequest:
      type: object
      properties: {batch: *text, script: *text, version: *integer, codes: *codes, message: *text, from: *text, to: *text, latest: *flag, wait: *flag}
    FailureGroup:
      type: object
      properties:
        {script: *text, version: *integer, code: *code, message: *text, count: *integer, first_at: *time, last_at: *time, batch: *text, index: *integer}
    FailureList:
      type: object
      required: [failures, total]
      properties: {failures: {type: array, items: {$ref: "#/components/schemas/FailureGroup"}}, total: *integer}

    TryRequest: {type: object, required: [language, source], properties: {<<: *spec, data: *any, context: {type: object}, batch: *text, index: *integer}}
    CompareRequest: {type: object, required: [language, source], properties: {<<: *spec, items: *integer, batch: *text, timeout: *number}}
    Comparison:
      type: object
      properties:
        script: *text
        items: *integer
        unchanged: *integer
        changed: *integer
        mended: *integer
        broken: *integer
        still_failing: *integer
        unfinished: *integer
        code_ms: *number
        stored_code_ms: *number
        paths: {type: array, items: {type: object, properties: {path: *text, items: *integer}}}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
    Change:
      type: object
      properties:
        kind: {type: string, enum: [broken, changed, still_failing, mended]}
        batch: *text
        index: *integer
        id: *itemID
        version: *integer
        stored_error: *error
        error: *error
        differences: {type: array, items: {type: object, properties: {path: *text, before: *text, after: *text}}}
        more: *integer

    UsageDay:
      type: object
      properties:
        <<: &totals {automation.code_ms: *number, items: *integer, succeeded: *integer, failed: *integer}
        day: {type: string, format: date}
        script: *text
    Usage:
      type: object
      required: [tenant, automation.code_ms, items, days]
      properties: {<<: *totals, tenant: *text, days: {type: array, items: {$ref: "#/components/schemas/UsageDay"}}}
    AuditEntry:
      type: object
      required: [id, at, batch, index, script, version, method, url, host, allowed]
      properties:
        {id: *text, at: *time, batch: *text, index: *integer, script: *text, version: *integer, method: *text, url: *text, host: *text,
         allowed: *flag, reason: *text, address: *text, status: *integer, bytes: *integer, duration_ms: *number, error: *text}
    AuditList: {type: object, required: [entries], properties: {entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}, next: *text}}
    Account:
      type: object
      properties:
        tenant: *text
        ceilings: *limits
        max_concurrency: *integer
        max_backlog: *integer
        monthly_code_ms: *integer
        month_code_ms: *number
        allow_hosts: *texts
        key: *text
        scopes: {type: array, items: {type: string, enum: [read, submit, scripts]}}
    RuntimeList:
      type: object
      properties:
        runtimes: {type: array, items: {type: object, properties: {language: *language, versions: *texts, executors: *integer, slots: *integer}}}
        executors: *integer

    MacroRun:
      type: object
      required: [data]
      properties:
        <<: &macroInput
          data: &held {description: "JSON, or a string that holds it.", nullable: true}
          context: *held
          workbook_version_id: {type: string, nullable: true, description: A release's name.}
        timeout: &macroTimeout {type: number, minimum: 1, maximum: 60, default: 30}
    MacroItem: {type: object, required: [macro_id, data], properties: {<<: *macroInput, id: *itemID, macro_id: *text}}
    MacroBatch:
      type: object
      required: [items]
      properties:
        items: {oneOf: [{type: array, minItems: 1, maxItems: 5000, items: {$ref: "#/components/schemas/MacroItem"}}, *text]}
        timeout: *macroTimeout
    MacroResult:
      type: object
      required: [macro_id, success]
      properties: {id: *itemID, macro_id: *text, success: *flag, output: {type: object}, error: *text, code: *code, warnings: *texts}
    MacroResults:
      type: object
      required: [success, results]
      properties: {success: *flag, results: {type: array, items: {$ref: "#/components/schemas/MacroResult"}}, errors: *texts}
