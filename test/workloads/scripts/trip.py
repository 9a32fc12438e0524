per_km = {"car": 1.35, "van": 1.9, "bike": 0.6}[json["vehicle"]]
hour = int(json["pickup"]["at"][11:13])
band = "night" if hour >= 22 or hour < 6 else "day"
fare = 2.5 + per_km * json["km"] + 0.3 * json["minutes"]
if band == "night":
    fare *= 1.25
fare += sum(json["tolls"])
if (json["coupon"] or "").startswith("SPRING"):
    fare *= 0.9
return [f"{json['pickup']['zone']}-{band}", fare, fare / json["passengers"]]
