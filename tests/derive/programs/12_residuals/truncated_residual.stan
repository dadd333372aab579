// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) y[i] - p * x[i] ~ normal(0, 1 + s) T[-1.5, ];
}
