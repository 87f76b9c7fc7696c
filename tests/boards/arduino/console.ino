// Serial input and output, String, virtual functions, and tables in flash and EEPROM.
#include <EEPROM.h>
#include <IPAddress.h>

class Reading : public Printable {
  public:
    Reading(const __FlashStringHelper *name, float value) : name(name), value(value) {}

    size_t printTo(Print &output) const override {
        return output.print(name) + output.print('=') + output.print(value, 3);
    }

  private:
    const __FlashStringHelper *name;
    float value;
};

const uint32_t baud_rates[] PROGMEM = {9600, 57600, 115200};
const float gains[] PROGMEM = {0.5, 1.25, -3.75};
const char on_name[] PROGMEM = "on", off_name[] PROGMEM = "off";
const char *const state_names[] PROGMEM = {off_name, on_name};
String history = "history:";

void setup() {
    Serial.begin(pgm_read_dword(&baud_rates[2]));
    Serial.setTimeout(30000);
    Serial.println(F("ready"));
    Serial.println(IPAddress(192, 168, 4, 27));
    randomSeed(7);
}

void loop() {
    String command = Serial.readStringUntil(' ');
    command.trim();
    long argument = Serial.parseInt();
    history += ' ' + command.substring(0, 2) + String(argument, HEX);
    if (command.equalsIgnoreCase("gain")) {
        Reading *reading = new Reading(F("gain"), pgm_read_float(&gains[argument]));
        Serial.println(*reading);
        delete reading;
    } else if (command == "store") {
        EEPROM.put(10, argument * 1000);
        Serial.println(EEPROM.get(10, argument));
    } else if (command == "led") {
        pinMode(LED_BUILTIN, OUTPUT);
        digitalWrite(LED_BUILTIN, argument);
        Serial.println((const __FlashStringHelper *)pgm_read_ptr(&state_names[digitalRead(LED_BUILTIN)]));
    } else {
        history.toUpperCase();
        Serial.println(history + " " + map(random(100), 0, 100, -50, 50));
        Serial.flush();
        exit(0);
    }
}
