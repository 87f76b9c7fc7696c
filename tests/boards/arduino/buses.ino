// The core's libraries for SPI, I2C and a software UART, with no device attached.
#include <SPI.h>
#include <SoftwareSerial.h>
#include <Wire.h>

SoftwareSerial software_serial(10, 7);

void setup() {
    Serial.begin(115200);
    SPI.begin();
    SPI.beginTransaction(SPISettings(1000000, LSBFIRST, SPI_MODE2));
    Serial.println(SPCR, BIN);
    Serial.println(SPI.transfer16(0x1234));
    SPI.endTransaction();

    Wire.begin();
    Wire.setClock(400000);
    Wire.setWireTimeout(5000);
    Serial.println(TWBR);
    Wire.beginTransmission(0x50);
    Serial.println(Wire.write("data"));
    Serial.println(Wire.endTransmission());
    Serial.flush();

    // A byte is 10 bits of 104 microseconds, and timer 1 counts every 4.
    software_serial.begin(9600);
    TCCR1A = 0;
    TCCR1B = _BV(CS11) | _BV(CS10);
    TCNT1 = 0;
    software_serial.print("abcd");
    Serial.println((TCNT1 * 4 + 52) / 104);
    Serial.flush();
    exit(0);
}

void loop() {}
