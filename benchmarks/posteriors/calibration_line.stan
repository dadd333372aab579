// A straight line through a few raw measurements.
data {
  int<lower=0> N;
  vector[N] temperature;
  vector[N] resistance;
}
parameters {
  real a;
  real b;
  real<lower=0> sigma;
}
model {
  a ~ normal(0, 200);
  b ~ normal(0, 10);
  sigma ~ normal(0, 5);
  for (n in 1:N) {
    resistance[n] ~ normal(a + b * temperature[n], sigma);
  }
}
