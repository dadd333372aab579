// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] x;
  array[N] int<lower=1, upper=J> g;
  vector[N] y;
}
parameters {
  vector[J] alpha;
  vector<lower=0>[J] tau;
}
model {
  alpha ~ normal(0, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  for (j in 1:J) {
    for (i in 1:N) {
      if (g[i] == j) y[i] ~ normal(alpha[j] + x[i], tau[j]);
    }
  }
}
