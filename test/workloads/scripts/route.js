const radians = degrees => degrees * Math.PI / 180;
const legs = json.lat.slice(1).map((lat, i) => {
  const north = Math.sin(radians(lat - json.lat[i]) / 2), east = Math.sin(radians(json.lon[i + 1] - json.lon[i]) / 2);
  return 12742 * Math.asin(Math.sqrt(north ** 2 + Math.cos(radians(lat)) * Math.cos(radians(json.lat[i])) * east ** 2));
});
return {km: legs.reduce((sum, leg) => sum + leg), longest: Math.max(...legs)};
