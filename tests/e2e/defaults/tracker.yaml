openapi: 3.0.3
info: {title: Tracker, version: "1"}
servers: [{url: /}]
paths:
  /issues:
    post:
      operationId: create
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [title], properties: {title: {type: string}}}
            example: {title: An example}
      responses: &anything {default: {description: Anything.}}
  /issues/{index}:
    parameters:
      - {name: index, in: path, required: true, schema: {type: integer}}
    get:
      operationId: show
      parameters:
        - {name: status, in: query, schema: {type: integer}}
      responses:
        "200":
          description: The issue.
          content:
            application/json:
              schema: {type: object, properties: {ok: {type: boolean}}}
        "404": {description: There is none.}
    delete:
      operationId: remove
      responses: *anything
  /issues/{index}/lock:
    post:
      operationId: lock
      parameters:
        - {name: index, in: path, required: true, schema: {type: integer, default: 1}}
        - {name: X-Version, in: header, required: true, example: "1", schema: {type: string, default: "2"}}
        - {name: mode, in: query, required: true, schema: {type: string, enum: [strict]}}
        - {name: notify, in: query, schema: {type: boolean, default: true}}
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {reason: {type: string}}}
      responses: *anything
  /tokens/{token}:
    get:
      operationId: token
      parameters:
        - {name: token, in: path, required: true, schema: {type: string}}
      responses: *anything
  /attachments:
    put:
      operationId: attach
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses: *anything
  /reindex:
    post:
      operationId: reindex
      responses: *anything
