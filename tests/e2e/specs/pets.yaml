openapi: 3.0.3
info: {title: Pets, version: "1"}
servers:
  - {url: "API/v1", description: Local}
  - {url: "API/v2", description: Next}
security:
  - key: []
paths:
  /pets:
    get:
      operationId: listPets
      summary: List pets
      tags: [pets]
      parameters:
        - {name: limit, in: query, description: At most this many., schema: {type: integer}}
        - {name: tags, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, style: pipeDelimited, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses:
        "200":
          description: The pets.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Pet"}}
    post:
      operationId: addPet
      summary: Add a pet
      tags: [pets]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Pet"}
            example: {name: Rex}
      responses:
        "201":
          description: The pet.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pet"}
  /pets/{name}:
    get:
      operationId: showPet
      summary: Show a pet
      tags: [pets]
      parameters:
        - {name: name, in: path, required: true, example: rex, schema: {type: string}}
      responses:
        "200":
          description: The pet.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pet"}
              examples:
                dog: {value: {name: Rex}}
                cat: {value: {name: Tom}}
        "404": {description: There is none.}
  /visits:
    post:
      operationId: bookVisit
      summary: Book a visit
      tags: [visits]
      security: []
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [day]
              properties:
                day: {type: string, format: date}
                note: {type: string}
      responses:
        "204": {description: It is booked.}
  /notes:
    post:
      operationId: addNote
      summary: Add a note
      tags: [visits]
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              required: [title]
              properties:
                title: {type: string}
                remark: {type: string}
      responses:
        "204": {description: It is noted.}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  schemas:
    Pet:
      type: object
      required: [name]
      properties:
        name: {type: string}
        age: {type: integer, minimum: 0}
        parent: {$ref: "#/components/schemas/Pet"}
