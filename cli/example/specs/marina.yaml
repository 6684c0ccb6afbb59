openapi: 3.1.0
info:
  title: Marina
  version: "1"
  description: A marina's berths, bookings and depth soundings.
servers:
  - url: http://127.0.0.1:4010
security:
  - key: []
paths:
  /account:
    get:
      operationId: showAccount
      summary: Show the account
      responses:
        "200":
          description: Who is calling.
          content:
            application/json:
              schema:
                type: object
                required: [role]
                properties:
                  role: {type: string, examples: [harbour office]}
  /berths:
    get:
      operationId: listBerths
      summary: List berths
      responses:
        "200":
          description: Every berth.
          content:
            application/json:
              schema:
                type: object
                required: [berths]
                properties:
                  berths: {type: array, items: {$ref: "#/components/schemas/Berth"}}
              example:
                berths:
                  - {id: A1, metres: 8, free: true}
                  - {id: A2, metres: 12, free: true}
                  - {id: B1, metres: 20, free: true}
  /bookings:
    post:
      operationId: createBooking
      summary: Book a berth
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Booking"}
      responses:
        "201": {$ref: "#/components/responses/Booking"}
        "422": {$ref: "#/components/responses/Problem"}
  /bookings/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      operationId: showBooking
      summary: Show a booking
      responses:
        "200": {$ref: "#/components/responses/Booking"}
        "404": {$ref: "#/components/responses/Problem"}
    delete:
      operationId: cancelBooking
      summary: Cancel a booking
      responses:
        "204": {description: It is cancelled.}
        "404": {$ref: "#/components/responses/Problem"}
  /soundings:
    get:
      operationId: listSoundings
      summary: List depth soundings
      responses:
        "200":
          description: The whole harbour survey.
          content:
            application/json:
              schema:
                type: object
                required: [unit, soundings]
                properties:
                  unit: {const: cm}
                  soundings: {type: array, items: {$ref: "#/components/schemas/Sounding"}}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  responses:
    Booking:
      description: The booking.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Booking"}
    Problem:
      description: What is wrong.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string, examples: [There is no such booking.]}
  schemas:
    Berth:
      type: object
      required: [id, metres, free]
      properties:
        id: {type: string}
        metres: {type: integer}
        free: {type: boolean}
    Booking:
      type: object
      required: [id, berth, boat, nights]
      properties:
        id: {type: integer, readOnly: true}
        berth: {type: string, examples: [A2]}
        boat: {type: string, examples: [Petrel]}
        nights: {type: integer, minimum: 1}
    Sounding:
      type: object
      properties:
        id: {type: integer}
        east: {type: integer}
        north: {type: integer}
        depth: {type: integer}
        bottom: {enum: [mud, rock]}
