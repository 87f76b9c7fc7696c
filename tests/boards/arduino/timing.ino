// The clock, delays, a tone and pin interrupts. Durations are rounded to what both compilers meet.
const uint8_t INTERRUPT_PIN = 2;
volatile unsigned edge_count;

void setup() {
    Serial.begin(115200);
    unsigned long start = micros();
    delay(20);
    Serial.println((micros() - start + 500) / 1000);
    Serial.flush();
    start = micros();
    delayMicroseconds(3000);
    Serial.println((micros() - start + 50) / 100);

    pinMode(INTERRUPT_PIN, OUTPUT);
    attachInterrupt(digitalPinToInterrupt(INTERRUPT_PIN), [] { edge_count++; }, RISING);
    shiftOut(4, INTERRUPT_PIN, MSBFIRST, 0xa5);
    Serial.println(edge_count);

    tone(INTERRUPT_PIN, 500);
    Serial.println((pulseIn(INTERRUPT_PIN, HIGH) + 50) / 100);
    noTone(INTERRUPT_PIN);
    detachInterrupt(digitalPinToInterrupt(INTERRUPT_PIN));
    analogWrite(9, 100);
    Serial.println(analogRead(A0));
}

void loop() {
    if (millis() < 100)
        return;
    Serial.println(millis());
    Serial.flush();
    exit(0);
}
