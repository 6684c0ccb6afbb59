openapi: 3.0.3
info: { title: Notes, version: "1" }
security: [{ token: [] }]
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
paths:
  /me:
    get:
      operationId: show-me
      responses:
        "200": { description: The caller and the header that they sent }
  /notes:
    post:
      operationId: add-note
      responses:
        "200": { description: The note was added }
